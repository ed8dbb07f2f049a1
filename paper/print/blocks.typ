// Boxes, algorithms, figures and lists.

#import "look.typ": muted, tints
#import "formulas.typ": cancel, definitions, displayed, nothing, sized
#import "steps.typ": checked, derivation, stated, statement, step

// The frames differ in shape as well as in colour, for print in grey.
#let frames = (
  fatal: (tint: tints.fault, fill: tints.fault.lighten(89%), stroke: (left: 5pt + tints.fault, rest: 1.2pt + tints.fault)),
  gap: (tint: tints.gap, fill: tints.gap.lighten(93%), stroke: (paint: tints.gap, thickness: 0.9pt, dash: "dashed")),
  slip: (tint: tints.slip, fill: tints.slip.lighten(94%), stroke: (left: 1.2pt + tints.slip)),
  counterexample: (tint: tints.fault, fill: none, stroke: 0.6pt + tints.fault),
  failure: (tint: tints.fault, fill: tints.fault.lighten(93%), stroke: (left: 3pt + tints.fault)),
)

#let fault-row(key: [], value: []) = (key, value)

#let fault(kind, anchors: none, harm: [], title: [], where: none, ..rows) = {
  let (tint, fill, stroke) = frames.at(kind)
  let word = text(0.8em, weight: "bold", tracking: 0.05em, upper(harm))
  let badge = if kind == "fatal" {
    box(fill: tint, inset: (x: 0.4em), outset: (y: 0.28em), text(white, word))
  } else { text(tint, word) }
  let cells = rows.pos().map(((key, value)) => (text(tint, smallcaps(key)), value))
  block(width: 100%, spacing: 1.1em, inset: (x: 0.9em, y: 0.7em), breakable: false, fill: fill, stroke: stroke, {
    set text(0.93em)
    set par(justify: false)
    anchors
    block(below: 0.85em)[#badge#h(0.6em)*#title*#h(1em)#h(1fr) #box(text(0.9em, muted, where))]
    grid(columns: (5.2em, 1fr), row-gutter: 0.75em, ..cells.flatten())
  })
}

#let verdict(word, body) = {
  let tint = (proved: tints.holds, refuted: tints.fault).at(word, default: tints.slip)
  show link: set text(tint)
  text(tint, weight: if word == "refuted" { "bold" } else { "regular" }, body)
}

#let algorithm(head: [], body) = block(width: 100%, spacing: 1.3em, breakable: false, stroke: (y: 0.8pt), {
  set par(justify: false, spacing: 0.6em)
  set enum(indent: 0pt, numbering: (..n) => text(0.85em, muted, numbering("1ai", ..n)), full: true)
  set block(spacing: 0.6em)
  block(width: 100%, inset: (y: 0.55em), below: 0pt, stroke: (bottom: 0.4pt), head)
  block(inset: (y: 0.65em), above: 0pt, body)
})

// A caption of one line is centred.
#let caption(body) = layout(space => {
  let words = text(0.9em, body)
  block(width: 100%, align(if measure(words).width < space.width { center } else { left }, words))
})

// Only what is numbered may float, since the text can then refer to it.
#let floating(body) = place(auto, float: true, clearance: 1.8em, block(width: 100%, body))

#let numbered-table(words, body) = floating({
  block(width: 100%, below: 0.8em, caption(words))
  body
})

#let picture(path, floats: false, words) = {
  let body = block(width: 100%, breakable: false, spacing: 1.3em, {
    // The figures are drawn for a screen, with larger type than this page's.
    layout(space => {
      let width = calc.min(space.width, 0.78 * measure(image(path)).width)
      block(width: 100%, align(center, image(path, width: width)))
    })
    block(above: 0.7em, width: 100%, caption(words))
  })
  if floats { floating(body) } else { body }
}

// The words that lead into a display stay on its page.
#let lead-in(body) = block(sticky: true, width: 100%, par(body))

#let notice(body) = block(width: 100%, inset: 0.7em, stroke: 0.6pt + tints.fault, text(0.9em, body))

#let abstract(body) = pad(x: 2.4em, y: 0.5em, text(0.92em, body))

#let references(body) = {
  heading(numbering: none)[References]
  set text(0.92em)
  set par(hanging-indent: 1.5em, spacing: 0.75em)
  body
}
