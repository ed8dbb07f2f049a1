// Set a formula in a given width, breaking it at its terms if need be.

#import "look.typ": accent

// formulas.lua sends a change of colour or of style as a cancellation.
#let cancel(body, inverted: false) = if inverted { math.inline(body) } else { text(accent, body) }

// A bracket of a fixed size, as TeX's \big makes.
#let sized(bracket, size) = math.stretch(bracket, size: size * 1em)

#let hang = 1.5em
#let sequence = [].func()
#let relations = ("=", "<", ">", "≤", "≥", "⪯", "⪰", "≈", "∼")
#let openers = ("(", "[", "{")
#let closers = (")", "]", "}")
#let signs = ("+", "−", "±")
#let nothing = math.class("normal", sym.wj) // so that a sign that opens a line is spaced as binary

// A formula's content, from the markup that holds it.
#let inside(markup) = if markup.func() == math.equation { markup.body } else {
  markup.at("children", default: ()).filter(x => x.func() == math.equation).map(x => x.body).join()
}

#let unbroken(body) = box({
  show math.equation: set text(top-edge: "bounds", bottom-edge: "bounds")
  math.equation(math.display(body))
})

#let width-of(body) = if body == none { 0pt } else { measure(unbroken(body)).width }

#let parts-of(body) = if body.func() == sequence { body.children.map(parts-of).flatten() } else { (body,) }

#let sign-of(part) = if part.func() == math.stretch { sign-of(part.body) } else { part.at("text", default: none) }

// A bracket or a root that takes much of a line is opened, so that a line may end inside it.
#let opened(part, room) = {
  let between(first, middle, last) = {
    let size = measure(unbroken(part)).height
    let inner = middle.map(x => opened(x, room)).flatten()
    (math.stretch(first, size: size), ..inner, math.stretch(last, size: size))
  }
  if part.func() == math.root and not part.has("index") and width-of(part) > room {
    let (..parts, last) = between($\[$.body, parts-of(part.radicand), $\]$.body)
    return (..parts, math.attach(last, tr: $1 slash 2$.body))
  }
  if part.func() == math.lr and width-of(part) > 0.45 * room {
    let (first, ..middle, last) = parts-of(part.body)
    if sign-of(first) in openers and sign-of(last) in closers { return between(first, middle, last) }
  }
  (part,)
}

// The stretches between the places where a line may end, each with the cost of a break before it.
#let pieces-of(body, room) = {
  let pieces = ((parts: (), cost: 0, mark: none),)
  let depth = 0
  let last = "("
  for part in parts-of(body).map(x => opened(x, room)).flatten() {
    if part == [ ] { continue }
    let sign = sign-of(part)
    let space = if part.func() == h { part.amount.to-absolute() } else { 0pt }
    let is-product = space > 0pt and space < 0.5em.to-absolute() and last != ","
    let cost = if last in (..openers, ..relations, ..signs) { none }
      else if space >= 1em.to-absolute() { 0 }
      else if sign in relations { 1 }
      else if sign in signs or last == "," { 2 }
      else if is-product { 14 }
    if cost != none and pieces.last().parts != () {
      pieces.push((parts: (), cost: cost + 4 * depth, mark: if is-product { sym.times }))
    }
    pieces.last().parts.push(part)
    depth += int(sign in openers) - int(sign in closers)
    last = sign
  }
  pieces
}

// The cheapest way to part the pieces into lines: few lines, shallow breaks, and even lengths.
#let cheapest(pieces, room) = {
  let widths = pieces.map(x => width-of(nothing + x.parts.join()))
  let best = ((cost: 0, starts: ()),)
  for end in range(1, pieces.len() + 1) {
    let ways = range(end).map(start => {
      let indent = if start > 0 { hang.to-absolute() + 1em.to-absolute() } else { 0pt }
      let used = (widths.slice(start, end).sum() + indent) / room
      let misfit = if used > 1 { 200 * (used - 1) } else { 3 * calc.pow(1 - used, 2) }
      let cost = best.at(start).cost + 6 + pieces.at(start).cost + misfit
      (cost: cost, starts: (..best.at(start).starts, start))
    })
    best.push(ways.sorted(key: way => way.cost).first())
  }
  best.last().starts
}

// Shrinking is the last resort, for a fraction that is wider than the page.
#let within(body, room) = {
  let ratio = room / calc.max(width-of(body), room)
  text(ratio * 1em, unbroken(body))
}

#let lines-of(body, room) = {
  if width-of(body) <= 1.03 * room { return (within(body, room),) }
  let pieces = pieces-of(body, room)
  let starts = cheapest(pieces, room)
  starts.zip((..starts.slice(1), pieces.len())).map(((start, end)) => {
    let line = pieces.slice(start, end).map(x => x.parts).flatten().join()
    if start == 0 { return within(line, room) }
    box(width: hang) + within(nothing + pieces.at(start).mark + line, room - hang.to-absolute())
  })
}

#let rows-of(body) = {
  let rows = parts-of(body).filter(x => x.func() != $&$.body.func()).split(linebreak())
  rows.filter(row => row != ()).map(row => row.join())
}

// A formula in the middle of the line. One that is too wide gives up its own alignment.
#let centred(body, room) = {
  let whole = math.equation(block: true, body)
  let width = measure(whole).width
  if width <= 1.05 * room { return text(calc.min(1, room / width) * 1em, whole) }
  let lines = rows-of(body).map(row => lines-of(row, room)).flatten()
  align(center, block(align(left, stack(spacing: 0.5em, ..lines))))
}

#let displayed(number: none, formula) = block(width: 100%, spacing: 0.85em, breakable: false, layout(space => {
  set text(style: "normal")
  set block(spacing: 0pt)
  if number == none { return centred(inside(formula), space.width) }
  let label = [(#number)]
  let side = measure(label).width + 0.8em.to-absolute()
  let is-narrow = measure(formula).width < space.width - 2 * side
  let margin = if is-narrow { side } else { 0pt }
  grid(
    columns: (margin, 1fr, side),
    align: (left, center, right + horizon),
    none, centred(inside(formula), space.width - side - margin), label,
  )
}))

// The shorthands after a "where" run on, as many to a line as will fit.
#let definitions(formula) = block(width: 100%, spacing: 0.85em, layout(space => {
  set text(style: "normal")
  set par(justify: false, leading: 0.6em, linebreaks: "optimized")
  let rows = rows-of(inside(formula))
  let with-comma(row) = if parts-of(row).any(x => x.func() == math.cases) { row } else { row + $,$.body }
  let parted = rows.slice(0, -1).map(with-comma) + (rows.last(),)
  let lines = parted.map(row => lines-of(row, space.width)).flatten()
  align(center, lines.join(sym.zws + h(2em, weak: true)))
}))
