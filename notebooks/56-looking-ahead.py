# %% [markdown]
# # Looking ahead
#
# [The lower bound](53-lower-bound.py) lets each pull teach as much as all the arms together could. A real pull teaches one direction, and on Figure 2a nearly all the regret comes before five directions
# are known. For the first few rounds we can try every plan, and no algorithm beats the best of them.

# %% tags=["parameters"]
profile = "full"

# %% tags=["hide-input"]
import metats as mt
import metats.notebook as nb
from metats.notebook import Chain, Claim, Fact, Result
from metats.notebook.families import PLANS
from metats.notebook.notation import (
    Mean,
    Rounds,
    Tasks,
    first_loss,
    informed_loss,
    loss,
    past_plan,
    planned_loss,
    tree_loss,
    unseen,
)

page = nb.Page(profile)
claim = Claim(
    "looking-ahead",
    "No algorithm beats the best plan for a task's first rounds.",
    title="Looking ahead",
)

# %% [markdown]
# ## The statement
#
# We keep [that chapter's notation](53-lower-bound.py#The-statement), and [its observer](53-lower-bound.py#The-proof), who is told the earlier tasks' parameters. The observer starts task $s$ believing
# $\mu\sim\mathcal N(\nu_1,\Sigma_s)$. Since $\mu$ has covariance $\Sigma_\mu$ in all, $\nu_1\sim\mathcal N(\mu_Q,\Sigma_\mu-\Sigma_s)$. Pulling $b_i$ turns a posterior $\mathcal N(\nu,S)$ into $\mathcal N(\nu+u_iZ,\,S-u_iu_i^\top)$, where
# $u_i=Sb_i/\sqrt{v^2+b_i^\top Sb_i}$, and $Z$ is the standardised surprise in the reward. Fix a depth $T\le n$, put $\mathrm{plan}_{T+1}=0$, and with round $t$'s arms define
#
# $$
# \mathrm{plan}_t(\nu,S)=\max_i\big[b_i^\top\nu+\mathbb E\,\mathrm{plan}_{t+1}(\nu+u_iZ,\,S-u_iu_i^\top)\big].
# $$
#
# This is the most that a plan can earn in rounds $t$ to $T$. Against the best arms, the best plan loses
#
# $$
# U_s^{\le T}=\sum_{t\le T}\mathbb E\,\mathrm{best}(\mu)-\mathbb E\,\mathrm{plan}_1(\nu_1,\Sigma_s).
# $$

# %%
regret = Mean(Tasks(loss))
ahead = Result(
    "looking-ahead",
    regret,
    ">=",
    Tasks(planned_loss) + Tasks(Rounds(past_plan * unseen)),
    claim=claim,
)
page.state(
    ahead,
    r"Averaged over $\mu_*$, every algorithm that is not told $\mu_*$ "
    "loses at least this much.",
)

# %% [markdown]
# For one that is told $\mu_*$, put $\Sigma$ for $\Sigma_s$. If the contexts or the covariances are random, we tell the observer all of them in advance, and average the bound. The contexts are independent of the
# parameters and the noise, so knowing them changes no posterior.
#
# ## The proof
#
# Let $L_s^{\le T}$ be the regret in the first $T$ rounds of task $s$. As before, $r_t^+$ is a round's mean regret as the observer sees it.

# %%
split = Fact(
    "plan-and-rest",
    regret,
    "==",
    Mean(Tasks(first_loss))
    + Mean(Tasks(Rounds(past_plan * informed_loss))),
    source="the tower rule",
    families=[PLANS],
)
page.state(split, "We apply the tower rule to the later rounds only.")

# %% [markdown]
# **The first rounds.** Given all that the observer knows before round $t$, the algorithm earns at most $\mathrm{plan}_t(\nu,S)$ in rounds $t$ to $T$, on average. That is clear for $t=T+1$, and we go backwards. The observer sees the algorithm's
# random draws, and so knows its arm $i$. That arm earns $b_i^\top\nu$ on average, and its surprise $Z$ is standard normal. By induction the later rounds earn at most $\mathrm{plan}_{t+1}$ at the new posterior, and the sum
# is one of the terms in the maximum. The best arm's reward does not depend on the algorithm, so we subtract.

# %%
best_plan = Fact(
    "best-plan",
    Mean(first_loss),
    ">=",
    planned_loss,
    source="backward induction",
    families=[PLANS],
)
page.state(best_plan)

# %% [markdown]
# **The later rounds.** An algorithm might give up early reward in order to learn more. But [the proof for $U_t$](53-lower-bound.py#The-proof) bounds each round by itself, *whichever* arms came before. So both bounds hold for the same algorithm, and they add.

# %%
each_round = Fact(
    "each-later-round",
    Mean(informed_loss),
    ">=",
    unseen,
    source="the lower bound's proof",
    families=[PLANS],
    claim="lower",
)
page.state(each_round)

chain = Chain(claim, ahead)
chain.use("the two parts", split)
chain.exchange("round by round")
chain.use("the best plan", best_plan)
chain.use("the unknown part", each_round)
chain.close("This is the bound", ahead)

# %% [markdown]
# ## A sampled tree is safe
#
# To compute $\mathrm{plan}_1$, cut the normal law into four equally likely intervals, and for each round draw one $Z$ from each, independently of the other rounds. All the nodes of a round share these four, which may depend on one another. Let $\widehat{\mathrm{plan}}_t$ obey the same recursion, with the average over those four in place of
# $\mathbb E$. Then $\mathbb E\,\widehat{\mathrm{plan}}_t\ge \mathrm{plan}_t$ at every fixed posterior, again by backward induction. A mean of a maximum is at least the maximum of the means. Within each term, this round's draws are independent of $\widehat{\mathrm{plan}}_{t+1}$, so
# we may fix them and use the claim for $t+1$; and their average has the same mean as one normal draw. Let $\hat U_s^{\le T}$ be $U_s^{\le T}$ with $\widehat{\mathrm{plan}}_1$ at a drawn $\nu_1$, and with $\mathrm{best}(\mu)$ averaged over draws of $\mu$.

# %%
safe_tree = Fact(
    "sampled-tree",
    Mean(tree_loss),
    "<=",
    planned_loss,
    source="Jensen's inequality for a maximum",
    families=[PLANS],
)
page.state(safe_tree, "Sampling can only lower the bound, on average.")
claim.step("The sampled tree is safe", safe_tree, show=False)

# %% [markdown]
# With $k$ arms a tree has $(4k)^{T-1}$ leaves. The library takes the largest $T\le d+1$ that a fixed count of operations allows, which is three on Figure 2a. It treats each group of tasks like its last, since the proof
# holds for an observer who is told more tasks' parameters. It keeps $\sum_{t\le T}U_t$ unless a few pilot trees are clearly above that sum. The trees that it
# reports are drawn afresh, because keeping them only when they came out high would bias the bound upward. A computed value can still exceed the bound by chance, so it comes with a 95% interval.
#
# ## Little is left to gain on Figure 2a
#
# [Greedy beats Thompson sampling](26-robustness.py#Why-greedy-wins-on-Figure-2a) on Figure 2a. Could a cleverer algorithm do much better still? We draw the covariances many times, play each draw repeatedly, and pair its bound with its own regret.

# %% tags=["hide-input"]
# the bound, and the regret of greedy with Meta-TSLB's prior
problems, repeats = page.size(40, 16), page.size(25, 10)
figure_2a = page.experiment("figure-2a").replace(
    agents=["greedy"],
    agent={"greedy": {"rule": "MetaTSLB", "policy": "greedy"}},
    runs=problems * repeats,
    runs_per_prior=repeats,
)
least = mt.bound_on("lower", figure_2a).samples.sum(axis=1)
by_run = mt.simulate(figure_2a)["regret"].sum("task").values
greedy = by_run.reshape(problems, repeats).mean(axis=1)
share = nb.ratio_of_means(least, greedy)

# %%
claim.simulation(
    "Greedy's regret is above the bound",
    nb.mean_at_most(least - greedy, 0),
    show="words",
)

# %%
most_saved = f"{1 - share.low:.0%}"
page.quote(share_of_greedy=share, most_saved=most_saved)
page.say(f"""
Over {problems} draws with {repeats} runs each, the bound is {share} times the regret of greedy with Meta-TSLB's prior (a 95% interval). So no algorithm that must learn
$\\mu_*$ can save more than about {most_saved} of that regret, however it explores and however it learns the prior.
""")
page.summary(f"""
Trying every plan for a task's first rounds gives a higher floor under the regret. On our version of Figure 2a it is {share.mean:.2f} times greedy's regret,
so no algorithm that is not told $\\mu_*$ can improve on greedy by more than about {most_saved}.
""")

# %%
page.verdicts(claim)
