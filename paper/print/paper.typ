// The article.

#import "look.typ": *
#import "blocks.typ": abstract

#let layout-of(title: [], notices: none, summary: none, body) = {
  let head = context running-head(authors, current-title())
  show: look.with(title: title, size: 11pt, margin: 2.8cm, head: head)
  set heading(numbering: "1.1")
  show heading: it => {
    let number = if it.numbering != none { counter(heading).display() + h(0.9em) }
    let size = if it.level == 1 { 13.5pt } else { 11pt }
    block(above: 1.5 * size, below: 0.85 * size, sticky: true, text(size, number + it.body))
  }

  align(center, {
    set par(justify: false)
    v(1cm)
    block(below: 1.8em, {
      show ": ": [:\ ]
      text(18pt, weight: "bold", hyphenate: false, title)
    })
    block(below: 1em, text(12pt, authors))
    block(width: 80%, below: 2em, text(9pt)[
      This work is independent of Hao Li, Dong Liang and Zheng Xie, whose paper it examines.
      They have neither written nor endorsed it.
    ])
  })
  notices
  if summary != none { abstract(align(center, strong[Abstract]) + summary) }
  show link: with-section
  body
}
