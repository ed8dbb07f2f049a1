// The look of the PDF. The book's pages are appended to this file.

#let is-erratum = sys.inputs.name == "erratum"
#let title = if is-erratum { "Proposed corrections to the Meta-TSLB paper" } else { "Meta-TSLB, rerun and audited" }
#let tints = (
  holds: rgb("#009E73"), proved: rgb("#009E73"), fails: rgb("#D55E00"), refuted: rgb("#D55E00"),
  consistent: rgb("#56B4E9"), undecided: rgb("#777777"), open: rgb("#777777"),
)

#set document(title: title, author: "The metats developers", date: none)
#set page(paper: "a4", margin: (x: 2.3cm, y: 2.3cm), header: {
  let variant = sys.inputs.at("variant", default: "")
  if variant != "" { text(7pt, fill: tints.fails)[*A variant of the paper's experiments.* #variant] }
}, footer: context {
  set text(8pt, fill: luma(90))
  if here().page() > 1 [An independent companion to arXiv:2409.06329 #h(1fr) #counter(page).display()]
})
#set text(10.5pt, lang: "en", region: "gb")
#set par(justify: true)
#show link: set text(rgb("#00558A"))

#show heading.where(level: 1): it => {
  pagebreak(weak: true)
  block(below: 1em, text(21pt, it.body))
}
#show heading.where(level: 2): it => block(above: 2em, below: 0.9em, sticky: true, text(15pt, it.body))
#show heading.where(level: 3): set text(11.5pt)
#show heading.where(level: 3): set block(above: 1.5em, below: 0.8em)

#show raw.where(block: true): it => {
  set par(justify: false)
  block(width: 100%, fill: luma(246), inset: 6pt, radius: 2pt, text(7.4pt, it))
}

// A formula that is too wide is shrunk, never clipped.
#show math.equation.where(block: true): it => layout(space => {
  let width = measure(it).width
  if width <= space.width { it } else { scale(space.width / width * 100%, reflow: true, box(width: width, it)) }
})

#show figure.where(kind: image): set figure(supplement: "Exhibit")
#show figure.where(kind: image): set block(above: 1.3em, below: 1.5em)
#show figure.caption: it => align(left, text(9.5pt, it))
#set figure.caption(separator: ". ")
#show figure.where(kind: table): set block(breakable: not is-erratum)
#set table(inset: (x: 5pt, y: 3.5pt), stroke: (_, y) => (bottom: 0.3pt + luma(205)))
#show table: set text(8.8pt, hyphenate: false)
#show table: set par(justify: false)
#show table.cell.where(y: 0): strong
#show table.cell: set align(left)
#set table.cell(breakable: false)

#let finding(outcome, body) = block(
  width: 100%, above: 0.6em, below: 0.8em, inset: (x: 7pt, y: 5pt), breakable: false,
  fill: tints.at(outcome).lighten(90%), stroke: (left: 2.5pt + tints.at(outcome)),
  { set text(9pt); set par(spacing: 0.6em, justify: false); body },
)
// A line must make room for a tall formula.
#show math.equation.where(block: false): set text(top-edge: "bounds", bottom-edge: "bounds")
#let statement(body) = block(width: 100%, inset: 8pt, stroke: 0.5pt + luma(150), radius: 2pt, breakable: false, body)
#let verdict(word, body) = highlight(fill: tints.at(word).lighten(80%), extent: 1.5pt, body)

#let front(abstract) = if is-erratum {
  align(center, {
    text(18pt, weight: "bold", title)
    parbreak()
    [The metats developers, who are independent of the paper's authors]
  })
  v(0.5em)
  abstract
  context assert(counter(page).final().first() <= 4, message: "the erratum is longer than four pages")
} else {
  align(center, {
    v(3cm)
    text(26pt, weight: "bold", title)
    parbreak()
    text(12pt)[
      An independent, executable companion to \
      _Modified Meta-Thompson Sampling for Linear Bandits and Its Bayes Regret Analysis_ \
      by Hao Li, Dong Liang and Zheng Xie (arXiv:2409.06329)

      The metats developers
    ]
    parbreak()
    [This is not the paper, and its authors have not written or endorsed it.]
    v(1.5cm)
    strong[Abstract]
  })
  pad(x: 1.2cm, abstract)
  { set text(9.5pt); outline(depth: 2) }
}

