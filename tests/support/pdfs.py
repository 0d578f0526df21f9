"""Builds small real PDFs."""

import textwrap

import pymupdf

WIDTH, HEIGHT = 612, 792
MARGIN = 72


class Sheet:
    """A page that is typeset from the top down."""

    def __init__(self, page):
        self.page = page
        self.y = 100

    def put(self, text, x=MARGIN, y=None, size=10, font="helv", **style):
        """Sets text without moving down, and returns where it ends."""
        self.page.insert_text((x, self.y if y is None else y), text, fontsize=size, fontname=font, **style)
        return x + pymupdf.get_text_length(text, font, size)

    def lines(self, *lines, x=MARGIN, size=10, **style):
        for line in lines:
            self.put(line, x, size=size, **style)
            self.y += 1.2 * size
        self.y += size
        return self

    def paragraph(self, text, columns=90, **style):
        wrapped = (textwrap.wrap(line, columns, break_on_hyphens=False) for line in text.split("\n"))
        return self.lines(*(line for lines in wrapped for line in lines), **style)

    def title(self, text):
        return self.paragraph(text, columns=48, size=18, font="hebo")

    def heading(self, text, size=12):
        self.y += 6
        return self.lines(text, size=size, font="hebo")

    def table(self, *rows):
        for row in rows:
            for column, cell in enumerate(row):
                self.put(cell, MARGIN + 110 * column)
            self.y += 13
        self.y += 14
        return self

    def stamp(self, text):
        self.put(text, 32, 560, size=20, font="tiro", rotate=90, color=(0.5, 0.5, 0.5))
        return self


class Pdf:
    def __init__(self):
        self.document = pymupdf.open()

    def sheet(self):
        return Sheet(self.document.new_page(width=WIDTH, height=HEIGHT))

    def scan(self):
        image = pymupdf.Pixmap(pymupdf.csGRAY, (0, 0, 60, 80))
        image.clear_with(200)
        sheet = self.sheet()
        sheet.page.insert_image(sheet.page.rect, pixmap=image)
        return sheet

    def save(self, **options):
        with self.document:
            return self.document.tobytes(no_new_id=True, **options)


def make_pdf(pages: list[str], title: str | None = None, stamp: str | None = None) -> bytes:
    """Blank lines end paragraphs, and "# " starts a heading. Only Latin-1 text can be set.

    `stamp` is the margin's whole text, or just a versioned id such as "2101.00001v2".
    """
    pdf = Pdf()
    for index, text in enumerate(pages):
        sheet = pdf.sheet()
        if index == 0 and title:
            sheet.title(title)
        if index == 0 and stamp:
            sheet.stamp(stamp if stamp.startswith("arXiv:") else f"arXiv:{stamp}  [cs.CL]  1 Jan 2024")
        for paragraph in filter(None, text.split("\n\n")):
            if paragraph.startswith("# "):
                sheet.heading(paragraph.removeprefix("# "))
            else:
                sheet.paragraph(paragraph)
        if sheet.y > HEIGHT:
            raise ValueError(f"the text of page {index + 1} does not fit on it")
    if title:
        pdf.document.set_metadata({"title": title})
    return pdf.save()
