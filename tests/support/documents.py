"""Makers of small documents. Each returns the path that it wrote."""


def write_pdf(path, pages):
    """One page for each text. An empty text gives a blank page."""
    from reportlab.pdfgen.canvas import Canvas

    canvas = Canvas(str(path))
    for page in pages:
        lines = canvas.beginText(72, 770)
        lines.textLines(page)
        canvas.drawText(lines)
        canvas.showPage()
    canvas.save()
    return path


def write_xlsx(path, sheets, merged=()):
    """`sheets` maps names to rows. `merged` lists ranges of the first sheet, such as "A1:C1"."""
    from openpyxl import Workbook

    book = Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    for cells in merged:
        book.worksheets[0].merge_cells(cells)
    book.save(path)
    return path


def write_docx(path, blocks):
    """A block is a paragraph, a heading written as "## Title", or a table given as a list of rows."""
    from docx import Document

    document = Document()
    for block in blocks:
        if not isinstance(block, str):
            fill_table(document.add_table(len(block), len(block[0])), block)
        elif block.startswith("#"):
            marks, _, title = block.partition(" ")
            document.add_heading(title, level=len(marks))
        else:
            document.add_paragraph(block)
    document.save(str(path))
    return path


def write_pptx(path, slides):
    """A slide is a title and a body, which is text or a table given as a list of rows."""
    from pptx import Presentation
    from pptx.util import Inches

    deck = Presentation()
    title_and_text, title_only = deck.slide_layouts[1], deck.slide_layouts[5]
    for title, body in slides:
        slide = deck.slides.add_slide(title_and_text if isinstance(body, str) else title_only)
        slide.shapes.title.text = title
        if isinstance(body, str):
            slide.placeholders[1].text = body
        else:
            place = (Inches(1), Inches(2), Inches(8), Inches(2))
            fill_table(slide.shapes.add_table(len(body), len(body[0]), *place).table, body)
    deck.save(str(path))
    return path


def fill_table(table, rows):
    for row_number, row in enumerate(rows):
        for column_number, value in enumerate(row):
            table.cell(row_number, column_number).text = str(value)
