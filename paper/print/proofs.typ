// The volume of proofs.

#import "look.typ": *

#let title = "The proofs behind the audit of Meta-TSLB"

#let part(name) = {
  pagebreak(weak: true)
  [#metadata(name)<part>]
  block(width: 100%, above: 3.5em, below: 0pt, sticky: true, stroke: (bottom: 0.8pt), inset: (bottom: 0.6em), {
    text(13pt, tracking: 0.04em, smallcaps(name))
  })
}

#let appendix(body) = {
  counter(heading).update(0)
  set heading(numbering: "A.1")
  body
}

#let contents = context for entry in query(selector(<part>).or(heading.where(level: 1))) {
  if entry.func() == metadata {
    block(above: 1.4em, below: 0.7em, strong(entry.value))
  } else {
    let number = box(width: 2em, if entry.numbering != none { number-of(entry) })
    let dots = box(width: 1fr, inset: (x: 0.5em), repeat(gap: 0.4em)[.])
    let line = number + entry.body + dots + box(width: 1.3em, align(right)[#entry.location().page()])
    let above = if entry.numbering == none { 1.4em } else { 0.65em }
    block(above: above, below: 0pt, link(entry.location(), text(black, line)))
  }
}

#let title-page(notices) = page({
  set align(center)
  set par(justify: false)
  v(4cm)
  block(width: 75%, below: 1.2cm, text(24pt, weight: "bold", hyphenate: false, title))
  block(below: 2cm, text(13pt, authors))
  block(width: 80%, text(11pt)[
    An audit of #audited, by Hao Li, Dong Liang and Zheng Xie (arXiv:2409.06329),
    with repairs and sharper results
  ])
  v(1fr)
  notices
  [This work is independent of the paper's authors. They have neither written nor endorsed it.]
})

#let preface = [
  This volume examines each printed proof, and then proves what can be put in its place.
  "The paper" is always that of Li, Liang and Xie. Its lemmas, theorems, equations, figures and appendices keep their
  names, so "Appendix C" is the paper's, and "§C" is a section of this volume. Facts and propositions are ours, and are
  numbered as in the book from which this volume is printed. Our article sets out the problem and the algorithms.

  *Verdicts.* A statement is _proved_ if every step of some proof of it passes its check, and _refuted_ by a
  _counterexample_, which meets all its hypotheses. Its own proof is judged apart, and is _broken_ if a step fails or
  uses a false result. A box marks each fault of the paper. A _fatal step_ makes a statement false, a _gap_ does not
  follow from what precedes it, and a _slip_ can be mended where it stands.

  *Checks.* A tick (#text(tints.holds)[✓]) means that a program checked the step: by algebra, by putting a stated fact
  into the line before, or, for an example or a simulation, by computing it. The symbols that a step brings in are
  #text(accent)[coloured]. A fact marked "tested" is argued in the text or taken from a textbook. The program computed
  both its sides on many instances and looked for the worst, which can expose an error but proves nothing.
  The code and the evidence are in the book.

  *Language models wrote and reread these proofs. No human has refereed them.*
]

#let layout-of(notices: none, body) = {
  let head = context running-head("Meta-TSLB: the proofs", current-title())
  show: look.with(title: title, size: 10.5pt, margin: 2.5cm, head: head)
  set heading(numbering: "1.1")
  show heading.where(level: 3): set heading(numbering: none)
  show heading: it => {
    let number = if it.numbering != none { counter(heading).display() + h(0.8em) }
    let (size, above) = ((15pt, 28pt), (12pt, 18pt), (10.5pt, 13pt)).at(calc.min(it.level, 3) - 1)
    block(above: above, below: 0.8 * size, sticky: true, text(size, number + it.body))
  }

  title-page(notices)
  page(header: variant-warning, {
    set text(10pt)
    block(below: 1em, text(15pt, weight: "bold")[Before you read])
    preface
    block(above: 2.4em, text(15pt, weight: "bold")[Contents])
    contents
  })
  show link: with-section
  body
}
