-- Write each formula in Typst, and mend what pandoc's translation from TeX loses.

-- pandoc drops colours and styles but keeps cancellations, so these carry them across.
local MACROS = [[
\newcommand{\tfrac}[2]{\bcancel{\frac{#1}{#2}}}
]]

local function is_balanced(tex)
  return not tex:gsub("%b()", ""):gsub("%b[]", ""):gsub("%b{}", ""):find("[()%[%]{}&]")
end

-- Typst would space the bars of |x| like relations. Those of two conditions are no pair.
local function paired(inside)
  return is_balanced(inside) and "\\left|" .. inside .. "\\right|"
end

local function with_gaps(cases)
  return (cases:gsub("&", "&\\quad "))
end

-- An exponent outside the colour would stand after the subscript, and not above it.
local function with_exponent(symbol, exponent)
  return not symbol:find("[%^']") and "\\cancel" .. symbol:sub(1, -2) .. "^" .. exponent .. "}"
end

local IN_TEX = {
  { "{\\color{teal}", "\\cancel{" },
  { "\\cancel(%b{})^(%b{})", with_exponent },
  { "{\\textstyle", "\\bcancel{" },
  { "\\textstyle", "" },
  { "\\displaystyle", "" },
  { "\\!", "" }, -- which would become a whole em
  { "\\;", "\\," }, -- which would vanish
  { "&&", "&&\\qquad " },
  { "{,}", "\\text{,}" },
  { "\\begin{cases}.-\\end{cases}", with_gaps },
  { "\\,\\[bB]igg?|\\,", "\\mid " },
  { "\\middle|", "\\mid " },
  { "\\[bB]igg?[lr]?(\\?|)", "%1" },
  { "\\left(\\?|)", "%1" },
  { "\\right(\\?|)", "%1" },
  { "\\|(.-)\\|", "\\lVert %1\\rVert " },
  { "|([^|]+)|", paired },
}
local IN_TYPST = {
  { "#scale%(x: (%d+)%%, y: %d+%%%)%[\\?(.)%]", "sized(\\%2, #%1%%)" },
  { 'upright%(","%)', 'class("normal", \\,)' },
  { '([^(])"(%a+)"', '%1op("%2")' }, -- other text is inside upright()
  { "& ([+-])", "& nothing %1" },
}

local function replaced(text, rules)
  for _, rule in ipairs(rules) do
    text = text:gsub(rule[1], rule[2])
  end
  return text
end

-- Titles and reasons are plain text, but their Greek letters and roots are mathematics.
local GREEK = "[\xCE\xCF][\x80-\xBF]"
local IN_WORDS = {
  { "√(" .. GREEK .. ")", "sqrt(%1)" },
  { "√(%w)", "sqrt(%1)" },
  { GREEK, "%0" },
  { "≤", "%0" },
  { "≥", "%0" },
}

local function with_formulas(text)
  for _, rule in ipairs(IN_WORDS) do
    local first, last = text:find(rule[1])
    if first then
      local formula = text:sub(first, last):gsub(rule[1], rule[2])
      local parts = with_formulas(text:sub(1, first - 1))
      parts:insert(pandoc.RawInline("typst", "$" .. formula .. "$"))
      return parts .. with_formulas(text:sub(last + 1))
    end
  end
  return pandoc.Inlines({ pandoc.Str(text) })
end

function Str(word)
  return word.text:find("[\x80-\xFF]") and with_formulas(word.text) or nil
end

function Span(span)
  if not span.attributes.tex then
    return nil
  end
  local tex = replaced(span.attributes.tex, IN_TEX)
  local formula = pandoc.Math(span.attributes.mode, tex:find("\\tfrac") and MACROS .. tex or tex)
  local alone = pandoc.Pandoc({ pandoc.Plain({ formula }) })
  local written = pandoc.write(alone, "typst", { wrap_text = "none" })
  return pandoc.RawInline("typst", replaced(written:gsub("%s+$", ""), IN_TYPST))
end
