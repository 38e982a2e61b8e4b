"""Logs that a program printed as sentences, such as ``Generation 3: best = 2.5``.

`prose` reads them by the patterns of ``line=``, and `unread_lines` checks what those pass over.
`sentences` knows such a log by its lines, and `line_patterns` suggests patterns for it.
"""
