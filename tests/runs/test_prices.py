import pytest
from hypothesis import given
from hypothesis import strategies as st

from assay.errors import InputError
from assay.runs.prices import check_prices, model_for, price_of
from assay.schemas.costs import Usage
from assay.schemas.requests import Request
from assay.settings import Settings

OWN = "# Négocié\n[models.claude-sonnet-5-6]\ninput = 1\noutput = 3\n\n[models.kelp-1]\ninput = 4\noutput = 8\n"
SIZES = st.integers(0, 120_000)


def request(**fields):
    return Request(**{"question": "Does kelp grow?", "engine": "claude", "sources": ["library"]} | fields)


def test_each_kind_of_token_has_its_rate():
    price = price_of(Settings(), "claude-sonnet-5-6")
    assert [price.cost(Usage(**{kind: 1_000_000})) for kind in Usage.model_fields] == [2, 2.5, 0.1, 10]


def test_a_long_prompt_raises_the_rates_of_the_whole_request():
    price = price_of(Settings(), "claude-haiku-5-5")
    usage = Usage(input_tokens=100_000, output_tokens=1000)
    assert price.cost(usage) == pytest.approx(0.0105)
    assert price.cost(usage.model_copy(update={"cache_read_tokens": 1})) == pytest.approx(0.0525, rel=1e-4)


@given(SIZES, SIZES, SIZES, SIZES, SIZES)
def test_no_use_of_the_cache_costs_more_than_the_worst_case(plain, written, read, output, spare):
    price = price_of(Settings(), "claude-haiku-5-5")
    usage = Usage(input_tokens=plain, cache_write_tokens=written, cache_read_tokens=read, output_tokens=output)
    assert price.cost(usage) <= price.worst_cost(usage.prompt_tokens + spare, output) + 1e-12


def test_a_dated_id_takes_its_alias_price_and_a_longer_name_does_not():
    assert price_of(Settings(), "claude-haiku-4-5-20251001").output == 5
    assert price_of(Settings(), "claude-sonnet-5-9") is None


@pytest.mark.parametrize("saved", [OWN.encode(), OWN.replace("\n", "\r\n").encode("utf-8-sig")])
def test_the_users_table_replaces_and_adds_models(home, saved):
    (home / "prices.toml").write_bytes(saved)
    models = ("claude-sonnet-5-6", "kelp-1", "claude-opus-5-5")
    assert [price_of(Settings(), model).output for model in models] == [3, 8, 20]
    assert price_of(Settings(), "kelp-1").cost(Usage(cache_read_tokens=1_000_000)) == 4


@pytest.mark.parametrize(
    ("saved", "named"),
    [
        (b"[models", "not valid UTF-8 TOML"),
        (OWN.encode("utf-16"), "not valid UTF-8 TOML"),
        (b"[models.kelp]\ninput = 1", "models.kelp.output"),
        (b"[models.kelp]\ninput = -1\noutput = 1", "models.kelp.input"),
        (b"[models.kelp]\ninput = nan\noutput = 1", "models.kelp.input"),
        (b"[models.kelp]\ninput = 1\noutput = 1\ncache_reed = 1", "cache_reed"),
        (b"[kelp]\ninput = 1\noutput = 1", r"\[models.NAME\]"),
    ],
)
def test_a_faulty_table_is_named_with_its_fault(home, saved, named):
    (home / "prices.toml").write_bytes(saved)
    with pytest.raises(InputError, match=f"prices.toml.*{named}"):
        check_prices(Settings(), request())


def test_an_unpriced_model_is_warned_of_once_and_refuses_a_cost_cap(caplog):
    settings = Settings(gather_model="kelp-1", publish_model="kelp-1")
    assert [model_for(settings, role) for role in ("gather", "falsify")] == ["kelp-1", "claude-sonnet-5-6"]
    check_prices(settings, request())
    [warning] = caplog.messages
    assert warning.startswith("kelp-1 has no price")
    with pytest.raises(InputError, match=r"--max-cost.*kelp-1.*prices\.toml"):
        check_prices(settings, request(max_cost=1))


@pytest.mark.parametrize("fields", [{"engine": "local"}, {"question": None}])
def test_a_model_that_the_run_does_not_call_needs_no_price(caplog, fields):
    check_prices(Settings(gather_model="kelp-1"), request(max_cost=1, **fields))
    assert caplog.messages == []
