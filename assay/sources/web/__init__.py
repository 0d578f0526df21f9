"""The open web as a source: Wikipedia, and Tavily and SearXNG where they are set up."""

from assay.sources.web.source import WebSource

__all__ = ["WebSource"]
