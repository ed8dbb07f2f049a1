-- Hand the book's own blocks to the functions in print.typ.

local function wrapped(opening, content, closing)
  local blocks = pandoc.Blocks({ pandoc.RawBlock("typst", opening) })
  blocks:extend(content)
  blocks:insert(pandoc.RawBlock("typst", closing))
  return blocks
end

local front = pandoc.Blocks({})

function Div(div)
  if div.classes:includes("finding") then
    local label = div.identifier == "" and "" or " <" .. div.identifier .. ">"
    return wrapped('#finding("' .. div.classes[2] .. '")[', div.content, "]" .. label)
  elseif div.classes:includes("statement") then
    return wrapped("#statement[", div.content, "]")
  elseif div.classes:includes("warning") then
    return wrapped('#finding("undecided")[', div.content, "]")
  elseif div.classes:includes("abstract") then
    front = div.content
    return {}
  end
end

function Span(span)
  for _, verdict in ipairs({ "proved", "refuted", "consistent", "open" }) do
    if span.classes:includes(verdict) then
      local inlines = pandoc.Inlines({ pandoc.RawInline("typst", '#verdict("' .. verdict .. '")[') })
      inlines:extend(span.content)
      inlines:insert(pandoc.RawInline("typst", "]"))
      return inlines
    end
  end
end

-- Typst would space the bars of |x| like relations, so pair them.
function Math(formula)
  formula.text = formula.text:gsub("\\big|", "|"):gsub("\\left|", "|"):gsub("\\right|", "|"):gsub("|([^|]+)|", "\\left|%1\\right|")
  return formula
end

-- Let Typst fit each column to its content.
function Table(tbl)
  for _, column in ipairs(tbl.colspecs) do
    column[1], column[2] = pandoc.AlignLeft, nil
  end
  return tbl
end

-- The pages arrive in batches, and only the first opens with the title.
function Pandoc(document)
  if document.meta.opens then
    document.blocks = wrapped("#front[", front, "]") .. document.blocks
  end
  return document
end
