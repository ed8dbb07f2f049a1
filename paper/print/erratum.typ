// The erratum. Its page numbers its own sections.

#import "look.typ": *

#let title = "Proposed corrections to the Meta-TSLB paper"

#let layout-of(notices: none, body) = {
  show: look.with(title: title, size: 10.5pt, margin: 2.5cm, head: running-head(authors, title))
  show heading: set text(12pt)
  show heading: set block(above: 1.3em, below: 0.7em)

  align(center, {
    block(below: 1.1em, text(17pt, weight: "bold", title))
    block(below: 1.3em)[#authors, who are independent of the paper's authors]
  })
  notices
  body
}
