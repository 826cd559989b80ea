"""Saves book.xlsx as people do: notes first, a title, a margin, dates, and numbers kept as text."""

import datetime

import openpyxl

book = openpyxl.Workbook()
book.active["A1"] = "Measured on the second bench"
sheet = book.create_sheet("Data")
sheet["B2"] = "Run 7, warm"
for row, cells in enumerate(
    [
        ["when", 'Flow, "raw"\n(l/s)', "valve", "head"],
        [datetime.datetime(1970, 1, 2, 0, 1), 1.5, "open", 2],
        [datetime.datetime(1970, 1, 3), "2.5", "shut", 1e-7],
        [],
        [datetime.datetime(1970, 1, 4), 3, "open", None],
        [datetime.datetime(1970, 1, 5), 4, "shut", "#N/A"],
    ]
):
    for column, cell in enumerate(cells):
        sheet.cell(4 + row, 2 + column, cell)
for cells in [["x", "y"], [1, 2], [3, "4o"], [5, 6]]:
    (book["Typo"] if "Typo" in book else book.create_sheet("Typo")).append(cells)
book.save("book.xlsx")
