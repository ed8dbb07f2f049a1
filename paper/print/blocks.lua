-- Keep the Typst that metats.book.markup wraps around the book's own blocks.

function Span(span)
  local marks = span.attributes
  if marks.opening then
    span.content:insert(1, pandoc.RawInline("typst", marks.opening))
    span.content:insert(pandoc.RawInline("typst", marks.closing))
  end
  return span.content
end

function Div(div)
  local marks = div.attributes
  if marks.opening then
    div.content:insert(1, pandoc.RawBlock("typst", marks.opening))
    div.content:insert(pandoc.RawBlock("typst", marks.closing))
  end
  return div.content
end

-- Let Typst fit each column to its content.
function Table(tbl)
  for _, column in ipairs(tbl.colspecs) do
    column[1], column[2] = column[1] == "AlignRight" and column[1] or "AlignLeft", nil
  end
  return tbl
end
