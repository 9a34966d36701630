"""Every constant of the default model that was chosen by experiment, and why.

docs/reference/model.md has the equations.

They are one set for all mail. After changing one, run `benchmarks.habits`: it shows what a user would see.
"""

from typing import NamedTuple

Gaussian = tuple[float, float]  # a mean and a precision


class Tuning(NamedTuple):
    # Evidence
    alpha: float = 0.05  # smoothing; a token that only one message holds is already worth 20 to 1
    shrinkage: float = 10.0  # keeps a field with two or three tokens from deciding alone
    usual_log_length: float = 4.0  # about 55 distinct words, at which the length says nothing
    user_weight: int = 4  # with `--user`, so that one correction outweighs the site's label for the same message

    # The priors of the weights. Their means filter well from the first few messages.
    field_prior: Gaussian = 0.2, 10.0  # tight, so that a field which is idle in a small sample keeps its say
    overall_prior: Gaussian = 0.35, 15.0  # without this term, every habit catches 1 to 2 points less
    rarities_prior: Gaussian = 5.0, 0.3  # loose, since the term is small but for a near copy
    length_prior: Gaussian = 0.0, 10.0  # which class is the longer differs by mailbox
    intercept_prior: Gaussian = 0.0, 0.2  # loose, since so does the mix of the classes
    most_by_size: float = 2.5  # log-odds while a class is empty, which keeps them far below any usual threshold

    # The fit. What people collect is not the mix that they receive, so a surplus of either class counts for less.
    sample: int = 1000  # messages of each class; the weights have settled by then, and every correction waits for them
    ham_per_spam: int = 3  # beyond this, ham is a surplus
    surplus_ham_power: float = 0.35  # k times that much ham weighs k to this power
    most_surplus_spam: int = 200  # more would raise the odds of all mail, and lose ham
    steepening: float = 0.3  # the priors keep the weights too flat, so they are raised by up to this share
    steepening_ham: int = 25  # the ham at which half of that is safe
    line_precisions: tuple[float, float] = 100.0, 1.0  # of the final slope and shift; a free slope would run away

    # Wrong labels
    error_rates: tuple[float, float] = 0.005, 0.001  # of ham and of spam; doubting a ham label loses mail, so is rarer
    error_rate_labels: int = 200  # those rates count as much as this many labels, which a store can outweigh
    most_error_rate: float = 0.3  # near a half, the classes could swap
    usual_gap: float = 24.0  # in log-odds, between the median ham and the median spam when the labels are right
    slope_range: tuple[float, float] = 1.3, 5.0  # of the slope that would open that gap, lest noise be blown up
    slope_precision: float = 4.0  # flat scores fit wrong labels as well as an error rate does; this prefers the rate
    suspect_odds: float = 9.0  # against a label, at which `check --suspects` lists it; the user decides, so it is low

    # Caution
    caution_offset: int = 70  # with 30 ham, clear spam then reaches the default odds of 99
    caution_slope_ham: int = 3  # a handful of ham flattens high log-odds, however low the spam scores
    knee_depth: float = 1.3  # the steeper the weights, the earlier caution must begin
    clear_spam_quantile: float = 0.6  # so that about 40% of spam is held from the start
    unfitted_clear_spam: float = 15.0  # about what a first fit finds

    # Finding languages
    text_words: int = 50  # the first of a message, so that quotes and footers mostly stay out
    fewest_words: int = 10  # a shorter message may hold none of its language's commonest words
    fewest_messages: int = 5  # that make a language; fewer share too few words to tell it by
    fewest_nameless: int = 10  # without a name to confirm it, a smaller group is usually a campaign or a table
    core_words: int = 30  # a language's commonest, some of which nearly all its prose holds
    core_share: float = 0.07  # of a text's words, well under what prose has in the core and over what others have
    seeds: int = 4  # common words that a group is grown from, since two languages may share one
    jargon_share: float = 0.5  # of a group's words that other mail uses too; a language with many loans has under 0.4
    vocabulary: int = 300  # words kept to tell a language, which is enough for most texts of one line
    exclusiveness: float = 3.0  # how much commoner such a word must be than in any other language
    most_languages: int = 8  # beside scripts; each costs 3 kB in every read of the store's state

    # Telling them
    opening_words: int = 15  # about a subject and a sentence, which come before any quote or footer
    mixed_share: float = 0.25  # of a text, at which a rarer language counts; less would take in chance words
    pair_worth: float = 0.3  # of a listed word; a list holds half the words of a text, and a word makes two pairs
    unlisted_worth: float = 0.1  # for the main language, past the opening, since word salad holds a few of any list
    probes: tuple[int, int] = 4, 16  # words whose script is looked at, and again if any has one; scoring pays for each

    # Counting them
    chance_words: int = 2  # of a language's list, which mail in another may well hold
    sure_words: int = 5  # of its list, that ham must hold to show that a language is more than spam's
    enough_counted: int = 30  # of a language in a class, after which its number is estimated, to about a fifth
    slip_share: float = 0.2  # more ham than this, for each spam of a language, cannot all be spam left in the inbox
    slip_quantile: float = 0.1  # ham that scores below this share of a language's spam is unlike it

    # Scoring by them
    least_spam: int = 15  # a language is taken to have this much, or its ham's words would count for almost nothing
    most_credit: int = 80  # ham added to a language's own in the caution, since all mail has taught the weights
    credit_per_ham: int = 10  # but its first few ham say too little of the rest to earn that

    # Unlabelled mail
    guess_weight: float = 0.05  # of a labelled message; at full weight the guesses drown the labels
    guess_rounds: int = 3  # more let the guesses drift from the labels
    guess_pool: int = 5000  # messages in use, since each refit goes over them all
    spam_discount: float = 0.85  # ham of a kind that the labels lack leans to spam, and would drag its like along
    softening: float = 0.5  # so few labels give log-odds that are too sure


TUNING = Tuning()
