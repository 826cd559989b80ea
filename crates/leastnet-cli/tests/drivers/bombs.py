"""Writes small workbooks that unpack to far more, or say that they do."""

import zipfile

import openpyxl

book = openpyxl.Workbook()
for row in (["x", "y"], [1, 2], [2, 3], [3, 5]):
    book.active.append(row)
book.save("plain.xlsx")

for name, part, megabytes, stated in [
    ("sheet.xlsx", "xl/worksheets/sheet1.xml", 1, 3 << 30),
    ("strings.xlsx", "xl/sharedStrings.xml", 140, None),
    ("liar.xlsx", "xl/worksheets/sheet1.xml", 20, 1000),
]:
    with zipfile.ZipFile("plain.xlsx") as plain, zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED) as bomb:
        for other in set(plain.namelist()) - {part}:
            bomb.writestr(other, plain.read(other))
        bomb.writestr(part, plain.read("xl/worksheets/sheet1.xml") + b" " * (megabytes << 20))
        bomb.getinfo(part).file_size = stated or bomb.getinfo(part).file_size
