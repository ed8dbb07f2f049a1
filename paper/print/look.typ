// What the three documents share: the page, the type, tables and figures.

#let accent = rgb("#0a5f6c")
#let muted = luma(85)
#let tints = (holds: rgb("#0b7a58"), fault: rgb("#a83c08"), gap: rgb("#7d5900"), slip: rgb("#54627a"))
#let authors = "The metats developers"
#let audited = [_Modified Meta-Thompson Sampling for Linear Bandits and Its Bayes Regret Analysis_]

#let variant-warning = if sys.inputs.variant != "" {
  set par(justify: false, leading: 0.4em)
  block(below: 0.7em, text(7pt, tints.fault)[*A variant of the paper's experiments.* #sys.inputs.variant])
}

#let running-head(left, right) = text(8.5pt, muted)[#smallcaps(left) #h(1fr) #emph(right)]

#let number-of(section) = numbering(section.numbering, ..counter(heading).at(section.location()))

// The title of the last chapter or main section that begins on this page or before it.
#let current-title() = {
  let begun = query(heading.where(level: 1)).filter(x => x.location().page() <= here().page())
  if begun == () { return }
  let section = begun.last()
  if section.numbering != none { number-of(section) + h(0.7em) }
  section.body
}

// On paper a link cannot be followed, so one that leads to a section gives its number.
#let with-section(it) = context {
  let target = if type(it.dest) == label { query(it.dest).first() }
  it
  if target != none and target.func() == heading and target.numbering != none {
    text(muted, style: "normal", weight: "regular")[~(§#number-of(target))]
  }
}

// What a line should not part, and what the fonts lack.
#let fine-points(body) = {
  let names = "Lemma|Theorem|Assumption|Algorithm|Figure|Table|Section|Appendix|Eq\\."
  show regex("(" + names + ") [0-9A-Z]"): it => it.text.replace(" ", "\u{a0}")
  show regex("[⁻⁰¹²³⁴-⁹ⁿ]+"): it => super(typographic: false, size: 0.7em, it.text.normalize(form: "nfkc"))
  show regex("[₀-₉]+"): it => sub(typographic: false, size: 0.7em, it.text.normalize(form: "nfkc"))
  show math.equation: set text(weight: 400)
  show math.equation.where(block: false): it => {
    let is-short = it.body.at("children", default: ()).len() < 12
    if is-short { box(it) } else { it }
  }
  show strong: it => {
    show math.equation: set text(weight: 100) // to cancel the bold, which would make another symbol
    it
  }
  body
}

// Rules above, under the head and below, and no others.
#let ruled(body) = {
  set table(inset: (x: 0.55em, y: 0.38em), align: left, stroke: (_, y) => if y == 1 { (top: 0.4pt) })
  set table.cell(breakable: false)
  set table.hline(stroke: 0.4pt)
  show table: set text(0.9em, hyphenate: false)
  show table: set par(justify: false, leading: 0.5em, first-line-indent: 0pt)
  show table: it => block(stroke: (y: 0.8pt), inset: (y: 0.15em), it)
  show figure.where(kind: table): it => layout(space => {
    let is-long = measure(it.body, width: space.width).height > 9cm
    align(center, block(breakable: is-long, it.body))
  })
  show figure.where(kind: table): set block(breakable: true)
  body
}

#let look(title: none, size: 10pt, margin: 2.5cm, head: none, body) = {
  set document(title: title, author: authors, date: none)
  set page(
    paper: "a4",
    margin: (x: margin, top: 2.6cm, bottom: 2.4cm),
    header: variant-warning + context if here().page() > 1 { head },
    footer: context if here().page() > 1 { align(center, text(9pt, counter(page).display())) },
  )
  set text(size, font: "New Computer Modern", lang: "en", region: "gb")
  set par(justify: true, leading: 0.58em, spacing: 0.95em)
  set list(indent: 0.6em)
  set enum(indent: 0.6em)
  show heading: set par(justify: false)
  show heading: set text(hyphenate: false)
  show link: set text(accent)
  show raw.where(block: true): set par(justify: false)
  show raw.where(block: true): it => pad(left: 1.5em, it)
  show: fine-points
  show: ruled
  body
  context {
    let pages = counter(page).final().first()
    let message = "it has " + str(pages) + " pages, and its limit is " + sys.inputs.pages
    assert(pages <= int(sys.inputs.pages), message: message)
  }
}
