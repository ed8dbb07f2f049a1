// Derivations, checks and numbered statements, with their reasons at the right.

#import "look.typ": muted, tints
#import "formulas.typ": inside, lines-of, nothing, unbroken, width-of

#let gap = 1.2em
#let tick-width = 1.2em

#let ticked(tick) = {
  let tint = if tick == [✓] { tints.holds } else { muted }
  box(width: tick-width, align(right, text(0.9em, tint, style: "normal", tick)))
}

#let small(reason) = text(0.82em, muted, style: "normal", hyphenate: false, reason)

// The reason stands beside the line if it fits there in two or three rows, and under it if not.
#let with-reason(line, reason, tick, width) = {
  let room = width - measure(line).width - (gap + tick-width).to-absolute()
  let needed = measure(small(reason)).width
  set par(justify: false, leading: 0.35em)
  if needed <= calc.max(room, 0pt) {
    block(width: 100%, line + h(1fr) + box(small(reason)) + ticked(tick))
  } else if room > calc.max(needed / 2.4, 1.8cm) {
    let cells = (line, align(right, small(reason)), ticked(tick))
    grid(columns: (1fr, room, auto), align: horizon, ..cells)
  } else {
    stack(spacing: 0.4em, line, block(width: 100%, align(right, small(reason) + ticked(tick))))
  }
}

// Left sides are aligned, unless one would crowd the lines. That one gets a line of its own.
#let left-column(steps, width) = {
  let needs = steps.map(x => width-of(x.right) + calc.min(measure(small(x.reason)).width, 3cm))
  let spare = width - calc.max(..needs) - (gap + tick-width).to-absolute()
  let lefts = steps.map(x => width-of(x.left))
  let fitting = lefts.filter(x => x <= calc.max(spare, 0.14 * width))
  calc.max(1em.to-absolute(), ..fitting)
}

#let step(anchors: none, left: [], right: [], reason: [], tick: []) = (
  anchors: anchors, left: inside(left), right: nothing + inside(right), reason: reason, tick: tick,
)

#let derivation(..steps) = pad(left: 1em, layout(space => {
  let count = steps.pos().len()
  let column = left-column(steps.pos(), space.width)
  let room = space.width - column - tick-width.to-absolute()
  for (place, step) in steps.pos().enumerate() {
    let is-long = width-of(step.left) > column
    let lead = if step.left != none and not is-long { unbroken(step.left) }
    let lines = lines-of(step.right, room).enumerate().map(((i, line)) => {
      box(width: column, if i == 0 { align(right, lead) }) + line
    })
    let last = with-reason(box(lines.pop()), step.reason, step.tick, space.width)
    if is-long {
      let whole = unbroken(step.left + step.right)
      let is-alone = steps.pos().all(x => x.left != none)
      if is-alone and measure(whole).width < space.width - tick-width.to-absolute() {
        last = with-reason(whole, step.reason, step.tick, space.width)
        lines = ()
      } else {
        lines = lines-of(step.left, space.width) + lines
      }
    }
    // A short derivation stays whole, and a long one leaves no line alone on a page.
    let holds-next = place + 1 < count and (count <= 4 or place in (0, count - 2))
    block(breakable: false, sticky: holds-next, spacing: 0.7em, step.anchors + stack(spacing: 0.45em, ..lines, last))
  }
}))

// A check that has no formula.
#let checked(anchors: none, words: [], reason: none, tick: []) = block(above: 0.9em, below: 1.05em, inset: (left: 1em), breakable: false, {
  set text(0.92em)
  let cited = if reason != none { h(gap, weak: true) + h(1fr) + small(reason) }
  anchors
  grid(columns: (1fr, auto), align: bottom, [#words#cited], ticked(tick))
})

// A theorem, in italics as in a journal. Only a long one may run over a page.
#let statement(body) = block(width: 100%, spacing: 1.2em, layout(space => {
  set text(style: "italic")
  set par(spacing: 0.7em)
  show strong: set text(style: "normal")
  show math.equation: set text(style: "normal")
  block(width: 100%, breakable: measure(body, width: space.width).height > 5cm, body)
}))

// A fact or a proposition. Its formula runs on from its words if one line holds both.
#let stated(anchors: none, left: [], right: [], reason: [], tick: []) = statement(layout(space => {
  let formula = inside(right)
  let aside = measure(small(reason)).width + (gap + tick-width).to-absolute()
  let run-on = box(left + h(0.7em) + unbroken(formula))
  if measure(run-on).width + aside < space.width {
    return anchors + with-reason(run-on, reason, tick, space.width)
  }
  let room = space.width - aside
  let lines = stack(spacing: 0.45em, ..lines-of(formula, room - 1em.to-absolute()))
  let indent = calc.min((space.width - measure(lines).width) / 2, room - measure(lines).width)
  block(anchors + left)
  grid(columns: (indent, 1fr, auto), align: horizon, none, lines, small(reason) + ticked(tick))
}))
