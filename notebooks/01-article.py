# %% [markdown]
# # Meta-TSLB re-examined: learning a prior for linear bandits

# %% tags=["parameters"]
profile = "full"
book_folder = None  # by default, the clone's build/

# %% tags=["hide-input"]
# the other chapters' results, and how statements are set
import numpy as np

import metats as mt
import metats.notebook as nb
from metats.notebook import number, plots

page = nb.Page(profile)
book = nb.Book(book_folder)


def comment(text):
    """Prose that is true of the published experiments only."""
    page.say("" if book.is_variant else text)


def rounded(value, digits=3):
    return number(float(f"{value:.{digits}g}"))


def about(name):
    return rounded(book.value(name))


def measured(name):
    return book.value(f"regret-against-bounds.{name}")


def state(text):
    lines = text.strip().splitlines()
    page.say("\n".join(f"> {line}".rstrip() for line in lines))


def verdict(chapter, *claims):
    """One statement here may join several of the book's claims."""
    words = " in part, and ".join(dict.fromkeys(map(book.verdict, claims)))
    return f"**Verdict: [{words}]({chapter}).**"


def part(bound, name):
    return nb.typeset(mt.get_bound(bound))[name]


def aligned(rows):
    body = "\\\\\n".join(rows)
    return f"$$\n\\begin{{aligned}}\n{body}\n\\end{{aligned}}\n$$"


def in_one_line(bound):
    return "+".join(part(bound, x) for x in mt.get_bound(bound).terms)


def term_by_term(bound):
    return aligned(
        rf"&{'+' if place else ''}{part(bound, name)}&&\quad\text{{({name})}}"
        for place, name in enumerate(mt.get_bound(bound).terms)
    )


def shorthands(bound, *names):
    return aligned(part(bound, x).replace("=", "&=", 1) for x in names)


# %% tags=["hide-input"]
# the two figures that no other chapter draws
def three_levels():
    """A sketch: its positions are chosen, and are no result."""
    drawing, axes = plots.figure(height=3.1)
    tasks = [0.55, 1.05, 1.6, 2.15, 2.75]
    rewards = [1.72, 1.95, 2.06, 2.2, 2.33, 2.55]
    levels = [
        (0.0, 1.7, [1.5], plots.BLUE, r"$\mu_Q$"),
        (1.5, 0.75, tasks, plots.GREEN, r"$\mu_*$"),
        (2.15, 0.3, rewards, plots.RED, r"$\mu_s$"),
    ]
    words = [
        ("Once", "the tasks' mean $\\mu_*$ is drawn\nfrom the meta-prior"),
        (
            "In each task",
            "a parameter $\\mu_s$ is drawn\nfrom the task prior",
        ),
        ("In each round", "a reward is drawn, and\nonly this is seen"),
    ]
    for row, (centre, width, draws, colour, name) in enumerate(levels):
        floor = -1.35 * row
        x = centre + width * np.linspace(-2.7, 2.7, 200)
        bell = floor + 0.8 * np.exp(-(((x - centre) / width) ** 2) / 2)
        axes.fill_between(x, floor, bell, color=colour, alpha=0.15, lw=0)
        axes.plot(x, bell, color=colour)
        axes.plot([-4.6, 4.6], [floor, floor], color=plots.GREY, lw=0.6)
        axes.plot(draws, [floor] * len(draws), "o", color=colour, ms=4)
        axes.text(centre, floor + 0.3, name, ha="center", size=11)
        axes.text(-9.6, floor + 0.6, words[row][0], weight="bold")
        axes.text(-9.6, floor + 0.48, words[row][1], va="top")
        if row:
            arrow = {"arrowstyle": "->", "color": plots.BLACK, "shrinkB": 3}
            ends = (centre, floor + 0.8), (centre, floor + 1.35)
            axes.annotate("", *ends, arrowprops=arrow)
    axes.set_xlim(-9.6, 4.7)
    axes.set_axis_off()
    return drawing


def over_the_regret(suffix):
    """Each bound as a multiple of Meta-TSLB's regret."""
    regret = measured(f"regret{suffix}")
    return [
        ("the paper's Theorem 1", measured(f"value{suffix}") / regret),
        ("the trivial bound", measured(f"trivial{suffix}") / regret),
        ("our Theorem C", measured(f"repaired{suffix}")),
        ("our second-order bound", book.value(f"bracket.upper{suffix}")),
        ("certified from runs", book.value(f"certified.upper{suffix}")),
        ("our lower bound", book.value(f"bracket.lower{suffix}")),
    ]


def bounds_compared():
    drawing, panels = plots.figure(1, 2, height=2.1, sharex=True)
    problems = {
        "The standard setting": "",
        "The paper's first experiment": "_2a",
    }
    ours = [plots.SKY, plots.BLUE, plots.GREEN, plots.BLUE]
    colours = [plots.PINK, plots.GREY, *ours]
    for axes, (title, suffix) in zip(panels, problems.items(), strict=True):
        names, ratios = zip(*over_the_regret(suffix), strict=True)
        lengths = np.subtract(ratios, 1)
        axes.barh(names, lengths, 0.62, left=1, color=colours)
        for name, ratio in zip(names, ratios, strict=True):
            end = (max(ratio, 1), name)
            beside = {"textcoords": "offset points", "va": "center"}
            axes.annotate(rounded(ratio), end, (4, 0), **beside)
        axes.axvline(1, color=plots.RED)
        axes.set(xscale="log", title=title)
        axes.grid(False, axis="y")
        axes.invert_yaxis()
    largest = max(ratio for _, ratio in over_the_regret("_2a"))
    axes.set_xlim(0.1, 200 * largest)
    axes.set_xlabel("bound ÷ Meta-TSLB's simulated regret")
    return drawing


# %% [markdown]
# ## Abstract

# %%
page.say(rf"""
Li, Liang and Xie propose Meta-TSLB, a form of Thompson sampling that learns from earlier linear bandit tasks where to
start the next one. Their Theorem 1 bounds its regret over $m$ tasks of $n$ rounds by
$O\big((m+\log m)\sqrt{{n\log n}}\big)$. We rebuilt the algorithm, reran the experiments and checked the proofs step by
step, from a machine transcription. The algorithm's update is exact, but its analysis needs correcting, chiefly in an
exponent, a confidence radius and a determinant. Theorem 1 is {book.verdict("theorem-1")} as stated, though our
counterexamples are extreme, and it does hold when the task prior is wide enough.
""")
if book.is_variant:
    page.say("""
*This copy comes from a variant of the book. Its figures and measured numbers are for the variant's experiments, and our
comments on the published ones are left out.*
""")
else:
    lead = book.value("figure-2a.gap") / book.value("figure-2a.total")
    page.say(f"""
In the first experiment, the reported lead of Meta-TSLB over its predecessor, Meta-TS,
{book.quote("figure-2a.verdict")}; we measure about {lead:.0%} of the regret. But the printed Theorem 1 says nothing about that regret, because it is far above the trivial bound that
every agent obeys. It is {rounded(measured("value_2a") / measured("trivial_2a"), 2)} times that bound on our version of
the paper's experiment, and {rounded(measured("value") / measured("trivial"), 2)} times in a standard setting that we
built to meet every hypothesis. Our own repair of it is informative only in the second.
""")
page.say(rf"""
The theorem's Assumption 1, that every direction is explored at a steady rate, fails on fixed arms in two or more
dimensions. So the claimed improvement on Kveton et al. does not hold on their bandits. Where the assumption does hold, the paper's plan can be
carried through, and gives more than was claimed. Our bound of order $m\sqrt n$ is {book.verdict("theorem-1-repaired")},
and in it learning the prior costs only $\log m$ if the tasks are long enough. For a fixed model, our bound of order
$m\log n$ is {book.verdict("logarithmic")}. Language models wrote this analysis, and no human has refereed it.
""")

# %% [markdown]
# ## Why learn a prior?
#
# A recommender that meets a new user must learn that user's taste while it serves them. Thompson sampling does this
# well if it has a good prior, because its worst mistakes come early, while the prior still decides what it tries.
# Nobody hands us that prior. But the earlier users are a sample from it, so it can be learned.
#
# [Kveton et al. (2021)](../paper/references.bib#kveton2021) made this idea into an algorithm, Meta-TS, and analysed it
# for bandits whose arms are unrelated. [Li et al. (2024)](../paper/references.bib#li2024), whose work we call *the
# paper*, carry it over to arms that are described by features, and change one step to obtain Meta-TSLB. This article
# retells the paper in its own order, and says of each result whether it stands. Lemmas and theorems with numbers are
# the paper's, and those with letters are ours. *Our copy* of the paper is a machine transcription, which may have
# misprints of its own. The article is the first chapter of a book, *Meta-TSLB, rerun and audited*, which holds the
# full proofs and the code behind every number.
#
# ### The problem
#
# An agent plays $m$ *tasks* in turn, and each lasts $n$ *rounds*. Task $s$ hides a parameter $\mu_s\in\mathbb R^d$,
# such as one user's taste. In round $t$ the agent sees $k$ *arms*, each described by a *context* $b_i(t)\in\mathbb R^d$
# of length at most 1. We often name an arm by its context, as in “the arms $1$ and $-1$”. The agent pulls one arm, whose context we call $b_t$, and earns a noisy reward $r_t$. The randomness has
# three levels (Figure 1):
#
# $$
# \mu_*\sim\mathcal N(\mu_Q,v^2\Sigma_Q),\quad \mu_s\sim\mathcal N(\mu_*,v^2\Sigma_*),\quad r_t\sim\mathcal N(b_t^\top\mu_s,v^2). \tag{1}
# $$
#
# The first law is the *meta-prior* $Q$, from which the tasks' mean $\mu_*$ is drawn once. The second is the *task
# prior* $P_*$, from which each task is drawn afresh. The agent knows $\mu_Q$, both covariances and the noise's standard
# deviation $v$. It knows neither $\mu_*$ nor any $\mu_s$.

# %%
page.figure(
    three_levels(),
    "three-levels",
    "**Figure 1.** The three levels, sketched in one dimension for the context $b=1$. Each law is centred on a draw from the one above. "
    "The agent sees only rewards. They tell it about $\\mu_s$ within a task, and about $\\mu_*$ over many tasks.",
    alt="Three bell curves, one above another and each narrower than the last. An arrow leads from a draw of each to the centre of the next.",
)

# %% [markdown]
# Three eigenvalues appear in the bounds. We write $\lambda$ and $\Lambda$ for the least and largest eigenvalues of
# $\Sigma_*^{-1}$, which the paper calls $\lambda_{\min}$ and $\lambda_{\max}$. They are *precisions*, or inverse
# variances, so **a large $\Lambda$ means a narrow task prior**. We write $\lambda_Q$ for the largest eigenvalue of
# $\Sigma_Q$, which is a variance, and $\lambda_{\min}(A)$ for the least eigenvalue of any matrix $A$.
#
# ### Regret, and a trivial bound
#
# The *regret* is the mean reward that the agent loses by not always pulling the best arm:
#
# $$
# R=\mathbb E\Bigg[\sum_{s=1}^m\sum_{t=1}^n\Big(\max_i b_i(t)^\top\mu_s-b_t^\top\mu_s\Big)\,\Bigg|\,\mu_*\Bigg]. \tag{2}
# $$
#
# It depends on $\mu_*$. The paper bounds $R$ for most values of $\mu_*$, and we mostly bound its average $\mathbb E\,R$
# over the meta-prior.

# %%
page.say(rf"""
One bound needs no theory. Two contexts differ by a vector of length at most 2, so no round costs more than
$2\lVert\mu_s\rVert$. Every agent, even one that tries to lose, therefore obeys [the *trivial
bound*](61-regret-against-bounds.py#The-trivial-bound)

$$
\mathbb E\,R\le {in_one_line("trivial")}, \tag{{3}}
$$

where

$$
{part("trivial", "M")}.
$$

A theorem tells us something about a problem only if it is below this.

### What stands

Table 1 gives the outcome. We judge a statement and its proof apart, since a true statement can have a faulty proof. A
statement is *proved* if the book has a proof whose algebra is checked by machine, and whose other facts are argued in
prose and tested numerically. That is less than a formal proof. It is *refuted* if it fails on an
example that meets all its hypotheses, and it is *open* if we have not settled it. A proof is *broken* if one of its
steps fails, or if it uses a false result.

**Table 1.** The paper's main claims, in the order in which we meet them.
""")
page.table(
    {
        "Claim": f"[{name}]({chapter}.py)",
        "Subject": subject,
        "Statement": book.verdict(claim),
        "Printed proof": book.proof(claim),
        "Replaced by": instead,
    }
    for claim, chapter, name, subject, instead in [
        (
            "lemma-1",
            "31-lemma-1",
            "Lemma 1",
            "the update between tasks",
            "",
        ),
        (
            "lemma-6",
            "32-assumption-1",
            "Lemma 6",
            "how fast a task is learned",
            "",
        ),
        (
            "gaussian-bandits",
            "38-rates",
            "After Theorem 1",
            "a better rate on fixed arms",
            "",
        ),
        (
            "lemma-2",
            "33-lemma-2",
            "Lemma 2",
            "regret with the true prior",
            "",
        ),
        (
            "lemma-3",
            "34-lemma-3",
            "Lemma 3",
            "the cost of a wrong prior",
            "Theorem A",
        ),
        (
            "lemma-4",
            "35-lemma-4",
            "Lemma 4",
            "Meta-TSLB's prior mean",
            "Theorem B",
        ),
        (
            "lemma-5",
            "37-theorem-2",
            "Lemma 5",
            "Meta-TS's prior mean",
            "Theorem B",
        ),
        (
            "theorem-1",
            "36-theorem-1",
            "Theorem 1",
            "Meta-TSLB's regret",
            "Theorems C, D",
        ),
        (
            "theorem-2",
            "37-theorem-2",
            "Theorem 2",
            "Meta-TS's regret",
            "Theorem C",
        ),
        (
            "mixture-weights",
            "22-figure-2b",
            "Section V-A",
            "weights of candidate priors",
            "Equation (15)",
        ),
    ]
)
page.say(r"""
Much is right. The algorithm does what the paper says, its update is exact, and the plan of its analysis is a good one.
The false lemmas, theorems and weights come from three faults, each of which has a repair.

1. **An exponent.** Lemma 3 has $\sqrt\Lambda$ for a norm that is $\Lambda$, and both theorems inherit this. Its proof
   also has a gap, which our repair avoids.
2. **A radius.** Lemma 4 has the prior being learned faster than any data allow, and Lemma 5 inherits this.
3. **A determinant.** An extension to finitely many priors drops a factor from Bayes' rule.

Two other findings matter more to someone who wants to use Theorem 1. Its assumption [fails on fixed
arms](#It-fails-on-fixed-arms), and on the paper's own experiment its value is [above the trivial bound](#Its-size).
""")

# %% [markdown]
# ## The algorithms
#
# ### Within a task
#
# Every agent in the paper plays a task by [Thompson sampling](11-thompson-sampling.py). It draws a parameter from its
# posterior, and pulls the arm that would be best if the draw were true. Where the posterior is wide the draws vary, and
# so the agent explores. With a normal prior the posterior stays normal, and we write it as
# $\mathcal N(\hat\mu(t),v^2B(t)^{-1})$.
#
# > **Algorithm 1 (Thompson sampling).** Input: a prior $\mathcal N(\hat\mu(1),v^2B(1)^{-1})$.
# >
# > 1. Set $V=0$ and $Y=0$.
# > 2. For each round $t=1,\dots,n$:
# >    1. Set $B(t)=B(1)+V$ and $\hat\mu(t)=B(t)^{-1}\big(B(1)\hat\mu(1)+Y\big)$.
# >    2. Draw $\tilde\mu\sim\mathcal N(\hat\mu(t),v^2B(t)^{-1})$.
# >    3. Pull the arm with the largest $b_i(t)^\top\tilde\mu$. Call its context $b_t$ and its reward $r_t$.
# >    4. Add $b_tb_t^\top$ to $V$, and $r_tb_t$ to $Y$.
# > 3. Return $V$ and $Y$.
#
# The matrix $V$ records how much was asked in each direction, and the vector $Y$ records the answers. Nothing else
# about a finished task matters.
#
# ### Between tasks
#
# Before task $s$, the agent's belief about $\mu_*$ is the *meta-posterior* $Q_s=\mathcal N(\mu_{Q,s},v^2\Sigma_{Q,s})$.
# [Meta-TSLB](12-meta-learning.py) takes the centre of that belief, and plays as if it were $\mu_*$.
#
# > **Algorithm 2 (Meta-TSLB).** Input: the meta-prior $Q$, and $\Sigma_*$.
# >
# > 1. Set $Q_1=Q$.
# > 2. For each task $s=1,\dots,m$:
# >    1. Play Algorithm 1 with the prior $\mathcal N(\mu_{Q,s},v^2\Sigma_*)$.
# >    2. From its $V$ and $Y$, compute $Q_{s+1}$ by Lemma 1.
#
# Meta-TS differs in one step: it centres its prior on a random draw from $Q_s$. The draw adds an error as large as the
# one already there, and removing it is the paper's idea. Table 2 lists these agents beside two baselines and AdaTS, a
# rival by [Basu et al. (2021)](../paper/references.bib#basu2021) that the paper does not discuss. AdaTS widens its
# prior to allow for its doubt about $\mu_*$. OracleTS is the natural benchmark. The paper calls it optimal in passing. In fact
# [a greedy agent can beat it](#An-agent-that-never-explores), but no proof rests on the remark.
#
# **Table 2.** Five agents. All run Algorithm 1, and they differ only in the prior that they give it.
#
# | Agent | Prior mean | Prior covariance | Role |
# |:--|:--|:--|:--|
# | OracleTS | $\mu_*$ | $v^2\Sigma_*$ | is told the task prior |
# | TS | $\mu_Q$ | $v^2(\Sigma_Q+\Sigma_*)$ | learns nothing between tasks |
# | Meta-TS | a draw from $Q_s$ | $v^2\Sigma_*$ | the predecessor |
# | Meta-TSLB | $\mu_{Q,s}$ | $v^2\Sigma_*$ | the paper's proposal |
# | AdaTS | $\mu_{Q,s}$ | $v^2(\Sigma_{Q,s}+\Sigma_*)$ | our addition to the comparison |
#
# > **Lemma 1.** After a task that returns $V$ and $Y$, the meta-posterior is normal again, with
# >
# > $$
# > \Sigma_{Q,s+1}^{-1}=\Sigma_{Q,s}^{-1}+\Sigma_*^{-1}-(\Sigma_*V\Sigma_*+\Sigma_*)^{-1}, \tag{4}
# > $$
# >
# > $$
# > \mu_{Q,s+1}=\Sigma_{Q,s+1}\big(\Sigma_{Q,s}^{-1}\mu_{Q,s}+(V\Sigma_*+I)^{-1}Y\big). \tag{5}
# > $$

# %%
page.say(rf"""
{verdict("31-lemma-1.py", "lemma-1")} The proof integrates $\mu_s$ out and completes a square, and it is right in every
dimension. One dimension shows what it means. The task's own estimate $Y/V$ misses $\mu_s$ with variance $v^2/V$, and
$\mu_s$ misses $\mu_*$ with variance $v^2\Sigma_*$. So a whole task is a single noisy observation of $\mu_*$, and adds
$1/(\Sigma_*+1/V)$ to the precision. However long it runs, it adds less than $1/\Sigma_*$. We shall need this limit
again.
""")

# %% [markdown]
# ## The assumption
#
# The analysis has a natural plan. It bounds the regret of a task that starts from the true prior (Lemma 2), then the
# extra cost of a wrong prior mean (Lemma 3), then how wrong that mean can be after $s$ tasks (Lemma 4). Adding over the
# tasks gives Theorem 1. The plan rests on one assumption, in which $B(1)=\Sigma_*^{-1}$.
#
# > **Assumption 1.** There is a constant $\vartheta>0$ such that, in every round $t$ and whichever arms are pulled,
# >
# > $$
# > \lambda_{\min}\big(B(t)\big)\ge4\vartheta\,(t-1). \tag{6}
# > $$
#
# The paper's words are “for any $A_t\in[k]$”, where $A_t$ is the arm pulled, and its recipe for $\vartheta$ takes a
# minimum over all choices of arms. So the agent learns about every direction at a steady rate, even if it tries not to. The posterior's deviation
# then falls like $1/\sqrt t$, and the paper's appendix adds these deviations up.

# %%
state(rf"""
**Lemma 6.** Under Assumption 1, the sum of $\lambda_{{\min}}(B(t))^{{-1/2}}$ over the $n$ rounds is at most

$$
{part("lemma-2", "S_n")}. \tag{{7}}
$$
""")
page.say(rf"""
{verdict("32-assumption-1.py#Lemma-6", "lemma-6")} The sum telescopes. The paper's recipe for the constant is
{book.verdict("theta-recipe")}: if every window of $w$ successive pulls adds at least $a$ to the least eigenvalue, then
$\vartheta=\min(a,\lambda)/(4w)$ will do. Every $\sqrt n$ in the paper comes from $S_n$.
""")

# %% [markdown]
# ### It fails on fixed arms
#
# Suppose that the arms are the same in every round, and that $d\ge2$. An agent may then pull one arm for ever. Along a
# unit vector $x$ at right angles to that arm it learns nothing, and so
#
# $$
# 4\vartheta\,(n-1)\le x^\top B(n)\,x=x^\top B(1)\,x\le\Lambda. \tag{8}
# $$

# %%
page.say(rf"""
No constant $\vartheta$ serves for every $n$. The assumption can still be met with a $\vartheta$ that falls like $1/n$,
but $S_n$ is then of order $n$, and every regret bound in the paper is at least linear in $n$.

This matters for the paper's comparison with earlier work. It quotes the bound
$O\big(m\sqrt{{n\log n}}+\sqrt m\,n^2\sqrt{{\log n}}\big)$ of Kveton et al. for *Gaussian bandits*, in which arm $i$
always earns coordinate $i$ of $\mu_s$, and presents its own rate as an improvement. But those arms are fixed. On them
Theorem 1's formula is at least of order $mn\sqrt{{\log n}}$, which exceeds the earlier bound whenever $m$ grows faster
than $n^2$. For a fixed $m$ it is the smaller of the two, but so is the trivial bound. So the claimed improvement is
[{book.verdict("gaussian-bandits")}](38-rates.py#Fixed-arms).

### A setting in which it holds

To test the paper's bounds fairly we built a problem of our own, [the *standard
setting*](32-assumption-1.py#The-standard-setting).
""")
standard = nb.symbol_values(page.experiment("assumption-1"))
comment(rf"""
It has $d=2$ and eight unit arms, which lie in a narrow fan about one axis in odd rounds and about the other axis in
even rounds. Any two successive pulls span the plane, so $\vartheta$ is a true constant, and every hypothesis of the
paper holds. As in the paper's experiments, there are 20 tasks of 200 rounds. Its other constants are
$v={standard["v"]:.2g}$, $\lambda={standard["lambda_min"]:.2g}$, $\Lambda={standard["lambda_max"]:.2g}$,
$\lambda_Q={standard["lambda_Q"]:.2g}$ and $\vartheta={standard["theta"]:.2g}$.
""")

# %% [markdown]
# ## The regret in one task
#
# ### With the true prior

# %%
state(rf"""
**Lemma 2.** Under Assumption 1, for any $0<\delta\le1$, Thompson sampling with the prior $P_*$ has an expected regret
in one task of at most

$$
{in_one_line("lemma-2")}. \tag{{9}}
$$
""")
page.say(rf"""
{verdict("33-lemma-2.py", "lemma-2")} The argument is the classical one. Given the history, the agent's draw and the
true parameter have the same law, so the agent loses only about as much as it is unsure. The first term adds up the
widths of confidence intervals, and the second pays for the chance that an interval misses.

The printed proof is {book.proof("lemma-2")} at one step, the paper's Eq. 6, which overlooks a case: an interval can
miss on one arm's lower side while another arm is the best. A small change mends the step and gives the same bound, so
Lemma 2 can be cited as it stands.

### With a wrong prior mean
""")
state(r"""
**Lemma 3.** Let two copies of Thompson sampling play a task drawn from $P_*$. Both use the covariance $v^2\Sigma_*$,
and their prior means are at most $\varepsilon$ apart. Under Assumption 1, for any $0<\delta\le1$, their expected total
rewards differ by at most

$$
\begin{aligned}
&\frac{2k}{v}\left(\lVert\mu_*\rVert+v\sqrt{\frac{2\log(1/\delta)}{\lambda}}\right)S_n\sqrt{\frac{2\Lambda}{\pi}}\;\varepsilon\\
&+4nk\delta v\left(\frac1{\sqrt{2\pi\lambda}}+\lVert\mu_*\rVert\right).
\end{aligned}
$$
""")
page.say(rf"""
{verdict("34-lemma-3.py", "lemma-3")} This is the first of the three faults, **an exponent**. After the same history,
the two posterior means differ by $B(t)^{{-1}}\Sigma_*^{{-1}}$ times the difference of the prior means. The proof bounds
the norm of $\Sigma_*^{{-1}}$ by $\sqrt\Lambda$, but that norm is $\Lambda$. So the first term lacks a factor
$\sqrt\Lambda$, which is large when the prior is narrow.

**Counterexample.** Two agents can be so sure of their priors that a tiny $\varepsilon$ sends them to opposite arms.
{book.counterexample("lemma-3")}

Putting $\Lambda$ for $\sqrt\Lambda$ removes this example, but does not complete the proof. The proof charges a
different choice for one round only, although the two agents' histories differ from then on. Charged in full, the
argument gives $n^{{3/2}}$ where the lemma has $\sqrt n$. We therefore bound the regret directly, which is all that the
theorems need.
""")
state(rf"""
**Theorem A (one task).** Let Thompson sampling use the covariance $v^2\Sigma_*$ and a prior mean within $\varepsilon$
of $\mu_*$. Under Assumption 1, with $k\ge2$, its expected regret in one task is at most

$$
{in_one_line("wrong-mean")}, \tag{{10}}
$$

where

{shorthands("wrong-mean", "D", "K", "T_n", "Gamma", "kappa")}
""")
page.say(rf"""
{verdict("42-wrong-mean.py", "wrong-mean")} Here $D$ measures the error in standard deviations of the prior. Two
features matter more than the other details: $T_n$ is at most $\sqrt d\,S_n$, and $K$ does not depend on $n$. With
$\varepsilon=0$ this is Lemma 2 without its $\delta$.

The idea is that the agent samples from the right posterior, only shifted. [A round's regret](41-one-round.py) then
splits in two. The first part is the price of not knowing $\mu_s$, and adds up to at most $vT_n$ whatever the shift. The
second is the chance that the shift changes the choice, times the cost of that change. Each factor is proportional to
the shift, which is why the error enters squared. Under Assumption 1 the data wash the shift out, and the product falls
like $t^{{-3/2}}$, so its sum is finite however long the task is.

## How fast the prior is learned

The next two lemmas bound the error of the prior mean that each agent uses. Both have a hypothesis that the meta-prior
is not too narrow.
""")
state(rf"""
**Lemma 4.** Suppose that $\lambda_Q\ge2/(175\lambda)$. With probability at least $1-m\delta$, in all tasks $s\le m$ at
once,

$$
\lVert\mu_{{Q,s}}-\mu_*\rVert\le {in_one_line("lemma-4")}, \tag{{11}}
$$

where

$$
{part("lemma-4", "envelope")}.
$$
""")
page.say(rf"""
{verdict("35-lemma-4.py", "lemma-4")} This is the second fault, **a radius that is too small**. The *envelope*
$\bar x_s$ is meant to bound the largest eigenvalue of $\Sigma_{{Q,s}}$, and it falls geometrically to a floor. But by
Lemma 1 a task is at best one observation of $\mu_*$, so the variance falls no faster than $1/s$. A geometric curve
drops below that unless its floor is high enough (Figure 2). Three steps go wrong.

1. The proof takes each task to add at least $\lambda/2$ to the precision, in every direction. That needs the task to
   explore, which the lemma does not assume.
2. It then takes the variance $x$ to at most $\frac78x+\frac1{{100\lambda}}$, by putting the line
   $\frac78y+\frac{{101}}{{100}}$ above $\sqrt{{1+2y}}$. That recursion is right, but its fixed point is $2/(25\lambda)$,
   seven times the printed floor.
3. It bounds the normal tail $\mathbb P(|Z|>z)$ by $2e^{{-z^2}}$, where $2e^{{-z^2/2}}$ is right.

**Counterexample.** The first step fails when tasks teach little. {book.counterexample("lemma-4")}

The other two steps are enough, even if tasks teach a great deal. {book.counterexample("lemma-4", 2)}
""")
book.figure(
    "contraction",
    "article-envelope",
    "**Figure 2.** The meta-posterior's variance $x_s$ in the second counterexample to Lemma 4, and the envelope that should lie above it. "
    "Where the plot is shaded, the printed envelope is below what even perfect data allow.",
)
state(rf"""
**Lemma 5.** Under the hypothesis of Lemma 4, with probability at least $1-m\delta$, in all tasks $s\le m$ at once, the
distance from Meta-TS's prior mean to $\mu_*$ is at most

$$
{in_one_line("lemma-5")}.
$$
""")
page.say(rf"""
{verdict("37-theorem-2.py", "lemma-5")} The new step, a triangle inequality, is sound, but the radius is Lemma 4's, and
that lemma's first counterexample breaks it too. (Our copy of the paper has $\mu_{{Q,s}}$ in this statement, and the
draw in its proof. The lemma fails either way.)

The printed proof of Lemma 4 goes through if we assume its first step, put $2/25$ for $2/175$, and put a 2 under the
root. But the radius then stalls at a floor, while the true error goes to zero. It is simpler to note that precisions
add.
""")
state(rf"""
**Theorem B (learning the prior).** Under Assumption 1, each task adds between $\rho\,\Sigma_*^{{-1}}$ and
$\Sigma_*^{{-1}}$ to the precision $\Sigma_{{Q,s}}^{{-1}}$. With probability at least $1-m\delta$, in all tasks $s\le m$
at once,

$$
\lVert\mu_{{Q,s}}-\mu_*\rVert\le {in_one_line("lemma-4-repaired")}, \tag{{12}}
$$

where, in place of Lemma 4's envelope,

{shorthands("lemma-4-repaired", "envelope", "rho", "tau")}

The same holds for Meta-TS's prior mean, with $\sqrt2$ times the radius.
""")
page.say(rf"""
{verdict("43-contraction.py", "contraction", "lemma-4-repaired", "lemma-5-repaired")} The number $\rho$ is what a task
is worth, as a share of one exact sight of its $\mu_s$. It comes from putting (6) into (4). The error is normal, so its
squared length has a $\chi^2$ tail, which gives $\tau$. If $4\vartheta(n-1)>\Lambda$, then $\rho>0$ and the radius falls
like $1/\sqrt s$, with no floor. Otherwise the theorem promises no learning, and the radius stays where it began.

## The two theorems

### As printed
""")
state(rf"""
**Theorem 1.** Suppose that Assumption 1 holds and that $\lambda_Q\ge2/(175\lambda)$. With probability at least
$1-(m+1)\delta$, Meta-TSLB's regret $R$ is at most

{term_by_term("theorem-1")}

where

{shorthands("theorem-1", "u1", "u2", "u3")}
""")
page.say(rf"""
The first two terms are Lemma 2 at $\delta=1/n$, once for each task. The last two are Lemma 3, with Lemma 4's radius for
$\varepsilon$ and the bound $u_1$ for $\lVert\mu_*\rVert$. (Our copy has $1/175$ in $u_3$, and its proof has $2/175$. We
take the larger, which is the kinder to the theorem.)

{verdict("36-theorem-1.py", "theorem-1")} The theorem inherits Lemma 3's exponent. Let the tasks be nearly identical,
with $\mu_Q=0$. Meta-TSLB then starts almost certain that $\mu_1=0$, and rewards hardly move so narrow a prior. So it
guesses, and loses $|\mu_*|$ in each round, which is of order $\sqrt{{\lambda_Q}}$. But the learning term allows each
round only a multiple of $u_1u_2$, and so of $\lambda_Q$ itself, which is far less when $\lambda_Q$ is small.

**Counterexample.** {book.counterexample("theorem-1")}

That $\vartheta$ is valid, but enormous. With the $\vartheta$ of the paper's recipe we need an enormous $n$ instead.
{book.counterexample("theorem-1", 2)} Nobody would meet either problem in practice.
""")
state(rf"""
**Theorem 2.** Under the hypotheses of Theorem 1, and with the same probability, Meta-TS obeys its bound with the
learning term

$$
{part("theorem-2", "learning")},
$$

where $u_4$ and $u_5$ are $u_2$ and $u_3$ with $4d/\delta$ in place of $2d/\delta$.
""")
page.say(rf"""
{verdict("37-theorem-2.py#Theorem-2", "theorem-2")} It fails for the same reason, on examples of the same kind. (Our
copy has a sum where this term has a product. The theorem fails either way.)

The paper draws three conclusions from these formulas, and [we can judge them](38-rates.py) whether or not the formulas
bound the regret. That Theorem 1's formula has the order $(m+\log m)\sqrt{{n\log n}}$, for constant $\vartheta$ and $\delta$, is
{book.verdict("growth-rate")}. That it is below Theorem 2's is {book.verdict("smaller-bound")}, though a smaller bound
does not imply a smaller regret. That its last two terms are sublinear in $m$ is {book.verdict("sublinear-in-m")}, since
each has a part proportional to $m$.

### Corrected

The paper's plan is sound, and Theorems A and B carry it out.
""")
state(rf"""
**Theorem C (the regret).** Under Assumption 1, with $k\ge2$, Meta-TSLB's regret obeys

$$
\mathbb E\,R\le {in_one_line("theorem-1-repaired")}, \tag{{13}}
$$

where $T_n$ and $K$ are as in Theorem A, $\rho$ is as in Theorem B, and

$$
{part("theorem-1-repaired", "W_m")}
$$

For Meta-TS the second term is doubled. With $\tau$ in place of the factor $d$ in that term, both bounds hold for $R$
itself, with probability at least $1-\delta$.
""")
page.say(rf"""
{verdict("44-repaired-theorems.py", "theorem-1-repaired", "theorem-2-repaired")} By Theorem A, a task costs $vT_n$ and a
multiple of its prior's squared error. By Theorem B that square is about $d/(\rho s)$ in task $s$, and the sum of $1/s$
is a logarithm. Meta-TS's draw doubles the square. So for a constant $\vartheta$ the regret is $O(m\sqrt n)$, which
improves on the printed rate. When $4\vartheta(n-1)>\Lambda$, learning the prior costs only $O(\log m)$, so the paper
was right to expect a sublinear cost. On fixed arms $\rho=0$ and $K$ grows like $n$, and our theorem says as little as
the paper's.

We can also say when the printed formula is safe to use.
""")

# %% [markdown]
# > **Theorem D (where Theorem 1 is true).** Put
# >
# > $$
# > \Lambda_0=\frac{2k^2d^2\log^2(2d/\delta)}{175\,\pi\,\tau}. \tag{14}
# > $$
# >
# > Theorem 1 is true as printed if $\Lambda\le\Lambda_0$. With $\Lambda$ in place of $\sqrt\Lambda$, it is true for every $\Lambda$, provided that $\Lambda_0\ge1$.

# %%
page.say(rf"""
{verdict("46-restricted-theorem.py", "theorem-1-region", "theorem-1-corrected")} The proof avoids Lemmas 3 and 4, and
shows that a cruder bound of ours lies below the printed formula.
""")
comment(rf"""
The paper's first experiment has $k=20$ and $d=5$. With $\delta=0.01$ these give
$\Lambda_0={book.quote("repaired-theorems.room")}$, which is above 1, so there correcting one exponent makes the theorem true. Even as printed, it is true on {book.quote("repaired-theorems.met")} of
our {book.quote("repaired-theorems.draws")} draws of the paper's first experiment, once their contexts are rescaled to
length at most 1. But it is true there because it is so large, as [Figure 9](#Its-size) will show.
""")
page.say(r"""
### The constants

How much does each slip matter? [Table 3](39-constants.py) follows every constant of the proofs down to Theorem 1. Its
first five rows belong to the three steps of Lemma 4: the share of $\lambda$ that a task adds; the line's slope and
intercept, and their fixed point; and the $c$ in the tail bound $2e^{-z^2/c}$. Next come Theorem 1's $4\log m$, and the
floor in its $u_3$. Lemma 3 has the power of $\Lambda$, and a factor $v$ on $\lVert\mu_*\rVert$ that its proof does not
give. Last are the factors 2 in Lemmas 2 and 5. Several constants are valid, and merely not the best. Correcting them all
does not complete the printed proof, because the gaps in Lemmas 3 and 4 remain.

**Table 3.** The paper's constants. The last column is the factor by which Theorem 1 changes, in the standard setting,
when that constant alone takes its derived value. A constant marked † enters only through the floor and the envelope, so
its factor is measured on the corrected formula. The last row corrects the errors and keeps what is valid, so it is not
the product of the others.
""")
*constants, together = book.constants
page.table(
    [
        *(
            {
                "Constant": row["name"].partition(" (")[0]
                + " †" * ("†" in row["name"]),
                "In": row["enters"].partition(",")[0],
                "Printed": row["printed"],
                "Derived": row["derived"],
                "Effect": row["effect"],
            }
            for row in constants
        ),
        {"Constant": together["name"], "Effect": together["effect"]},
    ]
)
comment(r"""
The exponent of $\Lambda$ matters most, and its effect grows without limit as the task prior narrows. Here, though, all
the corrections together are small beside the distance from the bound to the regret.
""")

# %% [markdown]
# ## Three extensions
#
# The paper adapts its algorithm to three further problems, and claims no regret bound for them.
#
# ### Finitely many priors
#
# Suppose that the task prior is one of $L$ known candidates $\mathcal N(\mu^{(j)},v^2\Sigma^{(j)})$. The meta-posterior
# is then a weight for each candidate. Meta-TSLB plays the heaviest, and Meta-TS draws one. After a task, the paper
# multiplies weight $j$ by
#
# $$
# f(j)=\exp\Big(\frac{\xi^\top G\,\xi-\mu^{(j)\top}(\Sigma^{(j)})^{-1}\mu^{(j)}}{2v^2}\Big),
# $$
#
# where $G=V+(\Sigma^{(j)})^{-1}$ and $\xi=G^{-1}\big(Y+(\Sigma^{(j)})^{-1}\mu^{(j)}\big)$, and says that this gives the
# posterior.

# %%
page.say(rf"""
{verdict("22-figure-2b.py#Audit:-the-printed-weights", "mixture-weights")} This is the third fault, **a dropped
determinant**. The formula is taken from the proof of Lemma 1, which rightly discards two determinants as constants.
Here they vary with $j$, and Bayes' rule multiplies weight $j$ by

$$
f(j)\,\det\big(I+\Sigma^{{(j)}}V\big)^{{-1/2}}. \tag{{15}}
$$

**Counterexample.** {book.counterexample("mixture-weights")}

The printed weights are right when all the candidates share one covariance.
""")
comment(f"""
In our version of the paper's experiment the candidates' means lie far apart, and the fault does no harm that we can
detect: it changes a regret of {about("figure-2b.total")} by {book.quote("figure-2b.determinant")} (a 95% interval).
""")

# %% [markdown]
# ### Infinitely many arms
#
# Let the agent choose any context in a polyhedron $\{x:Ax\le c\}$. Only one line of Algorithm 1 changes: the best arm
# for the draw is now the solution of a linear programme. [This is sound](23-figure-2c.py) whenever the polyhedron is
# bounded. The paper's experiment draws five half-spaces in five dimensions, which alone never bound a set, and it does
# not say what else limits the arms. We add a box.
#
# ### Sequential bandits
#
# Let an arm be assembled in $p$ stages, with one choice at each. A known map combines the $p$ chosen contexts into one,
# which earns the reward; in the experiment it is their product, entry by entry. There are many combinations, so the
# paper improves one stage at a time.
#
# > **Algorithm 3 (sequential Thompson sampling).** Input: a prior, and a first choice at each stage.
# >
# > 1. For each round $t=1,\dots,n$:
# >    1. Draw $\tilde\mu$ from the posterior, as in Algorithm 1.
# >    2. For each stage in turn, make the choice whose combined context is best for $\tilde\mu$. Keep this round's choices at the earlier stages, and last round's at the later ones.
# >    3. Play the combined context $b_t$, observe $r_t$, and update the posterior.
#
# With one stage [this is Algorithm 1](24-figure-2d.py), as the paper says. With more it is a local search, which can
# stop short of the best combination. The paper does not claim otherwise.
#
# ## The experiments, rerun
#
# The paper's experiments have $m=20$ tasks of $n=200$ rounds, with $d=5$ and $v=0.2$. The first has $k=20$ arms, whose
# contexts are uniform on $[0,50]^5$, and the next three try the three extensions. The covariances are random, and each
# curve is a mean of 100 runs.
#
# We never saw the paper's figures, so we test what its text says about them. It leaves some things open, such as how
# the covariances are drawn and whether the arms are new in every round. The book lists [our
# choices](../paper/departures.md). Within a run, all our agents meet the same tasks, contexts and noise, which makes
# their differences much sharper than their totals. Every band and every "±" is a 95% confidence interval. We
# say that a claim *reproduces* only if it passes a stricter test, at 99.9%.
#
# ### Meta-TSLB against Meta-TS

# %%
experiments = {
    "figure-2a": ("21", "Linear bandits"),
    "figure-2b": ("22", "Finitely many priors"),
    "figure-2c": ("23", "Infinitely many arms"),
    "figure-2d": ("24", "Sequential bandits"),
}
page.say("""
The paper reports that Meta-TSLB beats Meta-TS and TS, and approaches OracleTS. Figures 3 to 6 show our four reruns, and
Table 4 tests the first of these claims.
""")
comment(f"""
On average the agents rank as the paper says. The large effect is learning the prior at all, which about halves the
regret in Figure 3. The choice between the two learners is a small one, and much of their excess over OracleTS is paid
in the first task.

With finitely many priors, a task or two identifies the right one, so Meta-TSLB has almost no advantage to use. Its lead
there is too small to pass our test, and so the claim that it leads in all four experiments is
{book.verdict("beats-meta-ts")}. AdaTS does better than both, because it keeps every candidate in play during the first
task, where they stake it on one. In the sequential problem nearly all the regret comes from Algorithm 3's
search: an agent that knows each task exactly still loses {about("figure-2d.search")}.
""")
page.say(f"""
**Table 4.** Total regret in the four experiments. The lead is Meta-TS's regret less Meta-TSLB's, so it is positive if
the paper is right. Each row has its own number of runs, which is {book.quote("figure-2a.runs")} in the first.
""")
page.table(
    {
        "Experiment": f"[{title}]({place}-{name}.py)",
        "Meta-TSLB's regret": book.quote(f"{name}.total"),
        "Its lead": book.quote(f"{name}.gap"),
        "Tested at 99.9%": book.quote(f"{name}.verdict"),
    }
    for name, (place, title) in experiments.items()
)
notes = [
    "The second panel subtracts OracleTS run by run, and leaves out TS.",
    "Solid lines use the weights of Equation (15), and dashed lines the printed ones.",
    "The size of the regret depends on the box that we added.",
    "Regret is measured against the best of all combinations.",
]
for place, (name, (_, title)) in enumerate(experiments.items()):
    book.figure(
        name,
        f"article-{name}",
        f"**Figure {place + 3}.** {title}: the experiment of the paper's Figure {name[-2:]}. {notes[place]}",
    )

# %%
page.say(r"""
### When the tasks move

The paper's last experiment asks whether what was learned carries over. After $m$ tasks, the tasks' mean moves by a
vector, which the paper also calls $\varepsilon$, and the agent goes on from its old meta-posterior. [We add](25-figure-3.py) a Meta-TSLB that
restarts from $Q$ at the move (Figure 7).
""")
comment(rf"""
The paper says that the learners rival OracleTS when nothing moves. If we take that to mean within 10%, it
{book.quote("figure-3.rivals")}. It also says that they go on doing well after a move, and in the sense that they beat
TS by the last five tasks, that {book.quote("figure-3.recovers")} too. But Lemma 1 never forgets, so they adapt slowly.
Already at $\lVert\varepsilon\rVert=1$, keeping the old meta-posterior costs {about("figure-3.keeping")} more than
restarting. (OracleTS is told the new mean, and gains from the move, since a long mean makes the best arm plain.)
""")
page.say(rf"""
[Two inequalities](25-figure-3.py#Audit:-the-generalization-inequality) go with this experiment. The first bounds the
error after the move by $\lVert\varepsilon\rVert$ plus Lemma 4's radius, and is {book.verdict("generalization")} with
that lemma. The second says that the old meta-posterior gives the smaller regret *bound* if
$\lVert\varepsilon\rVert\le v\,u_2\big(4\log(m)/m-(7/8)^{{m/2}}\big)$. The paper does not write that bound out, and the
claim is {book.verdict("shift-threshold")}.
""")
book.figure(
    "figure-3",
    "article-figure-3",
    "**Figure 7.** The tasks after a move: the experiment of the paper's Figure 3, for each size of move. The excess is over OracleTS, and its panels leave out TS.",
)

# %% [markdown]
# ### An agent that never explores
#
# All the paper's agents choose arms in the same way. [We also ran](26-robustness.py) a *greedy* agent, which has
# Meta-TSLB's prior but pulls the best arm for the posterior's mean, and an optimistic one, UCB, which adds two deviations
# to each arm's mean (Figure 8).

# %%
comment(rf"""
On the paper's first experiment, greedy beats every agent that the paper compares. Its regret is
{about("robustness.greedy")}, against {about("robustness.sampling")} for Meta-TSLB and {about("robustness.oracle")} even
for OracleTS. The contexts are long and the noise is small, so each pull reveals one direction of $\mu_s$ almost
exactly. In our version the arms are new in every round, so five pulls typically reveal all five directions, and those five
rounds carry {100 * book.value("robustness.early"):.0f}% of Meta-TSLB's regret. Exploring is free, as [Bastani et al.
(2021)](../paper/references.bib#bastani2021) found for varied contexts, and a random draw only adds error.

So this experiment tests how good a prior is, and hardly tests exploration. On fixed arms, where exploring matters,
greedy has {about("robustness.stuck")} times Meta-TSLB's regret. The paper does not claim to beat greedy, and the
comparison that it does make is robust: Meta-TSLB stays ahead of Meta-TS after {book.quote("robustness.ahead")} of the
{book.quote("robustness.changes")} changes that we made to the dimension, noise, arms and seed.
""")
book.figure(
    "regret-by-round",
    "article-greedy",
    "**Figure 8.** Regret in each round of a task, for three ways of choosing an arm from Meta-TSLB's posterior. The first panel is the experiment of the paper's Figure 2a. The second has the same model with fixed arms, and logarithmic axes.",
)

# %% [markdown]
# ## What the regret really is
#
# ### Its size
#
# Figure 9 sets the bounds beside the simulated regret. The paper's contexts are longer than its theorems allow, so for
# its experiment we shrink them to length at most 1 and enlarge $\mu_s$ to match, which changes no reward. We give
# Theorem 1 a $\vartheta$ at least as favourable as any valid one, and $\delta=0.001$.
#
# The figure has two further bounds, which use the whole covariance matrices and are computed by integration. [The upper
# one](52-second-order.py), our *second-order bound*, rests on the remark that a round costs something only when two arms are nearly tied. The
# chance of a near tie is proportional to the posterior's deviation, and so is its cost, so a round costs a *variance*.
# [The lower one](53-lower-bound.py) holds for every algorithm that is not told $\mu_*$. It counts what would stay
# unknown even if every pull taught as much as any arm could. For a task's first rounds it [tries every
# plan](56-looking-ahead.py) instead, since no algorithm beats the best of them.

# %%
page.figure(
    bounds_compared(),
    "bounds-compared",
    "**Figure 9.** Six bounds, as multiples of Meta-TSLB's regret, which is the vertical line. In the lower panel, Theorem C is for one draw of the "
    "covariances, and the others are means over many. Theorem 1 holds for most $\\mu_*$, and the others bound the average.",
    alt="Horizontal bars on a logarithmic axis, which compare six bounds with the regret on two problems.",
)
comment(rf"""
**The printed bound is far above the trivial one [on both problems](61-regret-against-bounds.py#The-trivial-bound).** In
the standard setting the regret is {rounded(measured("regret"))}, the trivial bound is {rounded(measured("trivial"))}
and Theorem 1 gives {rounded(measured("value"))}. Over our draws of the paper's experiment, their means are
{rounded(measured("regret_2a"))}, {rounded(measured("trivial_2a"))} and {rounded(measured("value_2a"))}. (These are fewer draws than Table 4's.) This is also
why no simulation at these sizes could have contradicted the theorem.

Theorem C is {rounded(measured("repaired"))} times the regret in the standard setting, or
{rounded(measured("conditional"))} times at the confidence of Theorem 1. On the paper's experiment it too is useless. A
few random contexts can be nearly parallel, so $\vartheta$ is tiny, and any bound built on Assumption 1 suffers. The two
sharper bounds do without that assumption. [They bracket the regret](51-bracket.py) between {about("bracket.lower")} and
{about("bracket.upper")} times its value in the standard setting, and between {about("bracket.lower_2a")} and
{about("bracket.upper_2a")} times on the paper's experiment.

The lower bound also settles how much is left to gain on that experiment. It is {about("looking-ahead.share_of_greedy")}
times greedy's regret, so **no algorithm that must learn $\mu_*$ can save more than about
{book.quote("looking-ahead.most_saved")} of what greedy loses**.
""")
page.say(r"""
### An interval that is proved

A simulated mean usually comes with Student's interval, which misleads if the regret lies in runs too rare to have been
seen. But no agent can lose more than its worst pulls, and that bounds every moment of a run's regret. It is enough for
an interval that needs no approximation. For $N$ independent samples of a variable $Y\ge0$, put
$L(Y)=(\delta\,Y_1\cdots Y_N)^{1/N}$, and write $x_+=\max(0,x)$.
""")
state(r"""
**Theorem E (a certified interval).** Let $X$ be the total regret of one run of any agent, so that
$\mathbb E\,X=\mathbb E\,R$, and suppose that $\mathbb E\,X^p\le K_p^p$. Fix $p$, $a\ge0$ and $C>0$ before seeing $N$
runs. Then each of these inequalities fails with probability at most $\delta$:

$$
L(X+a)-a\le\mathbb E\,R\le C-L\big((C-X)_+\big)+\frac{(p-1)^{p-1}K_p^p}{p^p\,C^{p-1}}. \tag{16}
$$
""")
page.say(rf"""
{verdict("55-certified.py", "certified")} By Markov's inequality, $L(Y)$ exceeds $\mathbb E\,Y$ with probability at most
$\delta$. That gives the left side, and also bounds the mean of $\min(X,C)$ from above. The last term is the most that
rare runs can hide beyond $C$.
""")
comment(rf"""
On the paper's experiment, {book.quote("certified.runs_2a")} runs place Meta-TSLB's regret between
{book.quote("certified.lower_2a")} and {book.quote("certified.upper_2a")} times their mean, with 99.9% confidence. That
upper end is in Figure 9.
""")
page.say(r"""
### Its rate

Under Assumption 1 the posterior's variance falls like $1/t$. If a round costs a variance, then a task should cost
$\log n$, and not $\sqrt n$.
""")
new = [x.name for x in mt.get_bound("logarithmic").definitions]
state(rf"""
**Theorem F (the true rate).** Under Assumption 1, with $k\ge2$, Meta-TSLB's regret obeys

$$
\mathbb E\,R\le {in_one_line("logarithmic")}, \tag{{17}}
$$

where

{shorthands("logarithmic", *(x for x in new if x not in ("W_m", "rho")))}

For a fixed model and $\vartheta$, this is $O(m\log n)$. Conversely, if $\mu_Q=0$ and every round offers two arms at
least a fixed distance apart, then every algorithm has $\mathbb E\,R=\Omega(m\log n)$.
""")
page.say(rf"""
{verdict("54-true-rate.py", "logarithmic", "logarithmic-lower")} Figure 10 shows the simulated growth. The constant in
front of the logarithm depends on the model, and that leaves room for $\sqrt n$. If both priors narrow like $1/n$ as $n$
grows, then under the same two conditions every algorithm loses $\Omega(m\sqrt n)$. So the rate of Theorem C cannot be
improved without knowing more about the model.
""")
book.figure(
    "logarithmic-rate",
    "article-rate",
    f"**Figure 10.** Meta-TSLB's regret over {book.quote('true-rate.tasks')} tasks of the standard setting, as they grow longer. In the first panel a straight line is a logarithm, and the "
    "dashed curves are the two sharper bounds of Figure 9. The second panel adds Theorem C (the repaired Theorem 1) and Theorem F's two bounds in $\\log n$, on a logarithmic scale.",
)

# %% [markdown]
# ### Where it can go wrong
#
# Meta-TSLB has one real weakness, which the paper's experiments do not expose. It treats its estimate of $\mu_*$ as
# certain, so it may never try an arm that the estimate rules out. Take the arms 1 and 0 in one dimension, a negative
# $\mu_Q$, and a task prior much narrower than the meta-prior. The agent keeps to arm 0, which teaches it nothing, and
# if $\mu_*$ is positive it loses in every round. For a fixed model these arms admit no constant $\vartheta$. [Its regret can be linear in
# $mn$](54-true-rate.py#Without-exploration). AdaTS avoids the trap by allowing for its doubt, and so does a Meta-TSLB
# that is forced to explore in a few rounds of each task. The book gives [a bound for each of
# them](83-without-assumption-1.py) that needs no Assumption 1, and so covers fixed arms.
#
# ## What we could not settle
#
# - **Whether Lemma 3's rate is right.** We have no proof that the rewards differ by $O(\varepsilon\sqrt n)$ under a
#   constant $\vartheta$, and no counterexample. For that difference [we can prove](84-lemma-3-repaired.py) only
#   $O(\varepsilon n^{3/2})$.
# - **Whether the printed theorems fail on an ordinary problem.** Our counterexamples are extreme, and Theorem D's
#   condition is only sufficient. We do not know what happens between them, and we have no Theorem D for Meta-TS.
# - **When Meta-TSLB beats Meta-TS.** It has the smaller bound, but on the problem with arms 1 and 0 [it has the larger
#   regret](38-rates.py#The-smaller-bound). We have no theorem that orders the two.
# - **A tight formula for random contexts.** Without runs, our upper bound is far above the regret of the paper's experiment. [A
#   heuristic count](51-bracket.py#The-prediction) of each round's cost comes close to that regret, but we have not proved it.
# - **What the authors ran.** Our figures rest on our own choices where the text is silent, so only rankings can be
#   compared.
#
# ## How this was made
#
# A language model wrote this article, the book and the code, and other runs of a model reread them. No human has
# refereed any of it, and the work is independent of the paper's authors. We worked from a machine transcription of the
# paper, without its figures, and we do not know which arXiv version it follows. A fault that we report may be the
# transcription's, or may have been corrected already. Where our copy can be read in two ways, we tested both.

# %%
ours = [
    "trivial",
    "one-round",
    "wrong-mean",
    "lemma-3-repaired",
    "contraction",
    "lemma-4-repaired",
    "lemma-5-repaired",
    "theorem-1-repaired",
    "theorem-2-repaired",
    "theorem-1-region",
    "theorem-1-corrected",
    "second-order",
    "random-contexts",
    "lower",
    "looking-ahead",
    "certified",
    "logarithmic",
    "logarithmic-lower",
    "root-worst-case",
    "linear-worst-case",
    "forced-exploration",
    "ada-ts",
]
proved = [claim for claim in ours if book.verdict(claim) == "proved"]
page.say(f"""
The verdicts and the measured numbers were not typed. A program runs the book's chapters, derives each verdict from
their checks, and puts the results into this text. The article draws on {len(ours)} results of ours, and by those checks
{"all" if proved == ours else len(proved)} of them are proved. That word means [less than a formal
proof](../paper/reading.md). The algebra is checked by machine, and so is the way in which the steps of our proofs join
up. The facts that those steps use, such as Jensen's inequality or a normal tail, are argued in prose and tested
numerically. A simulation never proves a claim. The tools in our proofs are standard, and we claim no novelty for them.
""")

# %% [markdown]
# The book is built from the source of the `metats` project by one command, `nox`, which reruns every experiment and
# every check. We would be glad to learn where we have misread the paper.
