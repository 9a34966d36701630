import pickle
import subprocess
import sys

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks, get_tags

from spamfilter import Filter, SpamClassifier, bayes
from tests.helpers.support import mails

CLASSIFIERS = [kind() for kind in map(bayes.__getattr__, bayes.__all__) if hasattr(kind, "predict_log_proba")]
MAIL, LABELS = mails("ham", 40) + mails("spam", 40), ["ham"] * 40 + ["spam"] * 40
TEXTS = [raw.decode().partition("\n\n")[2] for raw in MAIL]


def differences(estimator):
    """The checks that an estimator fails on purpose."""
    known = {
        "check_all_zero_sample_weights_error": "rows of no weight leave the prior, as they do in partial_fit",
        "check_supervised_y_2d": "a column of labels is taken without a warning",
    }
    if get_tags(estimator).input_tags.categorical:
        names = "check_sample_weight_equivalence_on_dense_data", "check_classifiers_one_label_sample_weights"
        known |= dict.fromkeys(names, "the check passes fractions, which are no codes")
    if isinstance(estimator, bayes.AODE | bayes.SPODE | bayes.TAN) or hasattr(estimator, "diagonal"):
        known["check_dict_unchanged"] = "what follows from the sums is worked out at the first prediction"
    if isinstance(estimator, bayes.MultinomialNB):
        known["check_estimators_pickle"] = "the check fits on missing counts, which only prediction takes"
    return known


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "estimator",
    [*CLASSIFIERS, bayes.GaussianMixture(), bayes.FisherProjection(keepdims=True)],
    ids=lambda estimator: type(estimator).__name__,
)
def test_scikit_learns_own_checks(estimator):
    results = estimator_checks.check_estimator(estimator, expected_failed_checks=differences(estimator))
    assert sum(result["status"] == "passed" for result in results) > 30


@pytest.mark.parametrize("estimator", [SpamClassifier(), bayes.BayesianNetwork([[], [0]])], ids=["text", "network"])
@pytest.mark.parametrize(
    "check", ["get_params_invariance", "set_params", "no_attributes_set_in_init", "valid_tag_types"]
)
def test_the_checks_that_need_no_matrix_of_their_own(estimator, check):
    getattr(estimator_checks, f"check_{check}")(type(estimator).__name__, estimator)


@pytest.mark.parametrize("classifier", CLASSIFIERS, ids=lambda estimator: type(estimator).__name__)
def test_each_classifier_is_validated_and_pickled(classifier):
    rows = CountVectorizer(binary=True, max_features=40).fit_transform(TEXTS).toarray()
    assert cross_val_score(classifier, rows, LABELS, cv=3, scoring="roc_auc").mean() > 0.8
    fitted = clone(classifier).fit(rows, LABELS)
    assert np.array_equal(pickle.loads(pickle.dumps(fitted)).predict_proba(rows), fitted.predict_proba(rows))


def test_a_search_over_pipelines():
    search = GridSearchCV(make_pipeline(CountVectorizer(), bayes.MultinomialNB()), {"multinomialnb__alpha": [0.1, 1]})
    assert search.fit(TEXTS, LABELS).best_score_ == 1
    projected = make_pipeline(bayes.FisherProjection(keepdims=True), bayes.GaussianNB())
    assert projected.fit([[0], [1], [5], [6]], [0, 0, 1, 1]).predict([[0.5], [7]]).tolist() == [0, 1]


@pytest.mark.parametrize("messages", [MAIL, TEXTS, np.array(TEXTS)[:, None]], ids=["mail", "text", "a column"])
def test_the_classifier_of_raw_messages(messages):
    search = GridSearchCV(make_pipeline(SpamClassifier()), {"spamclassifier__cost_ratio": [1, 1e30]}, cv=2)
    best = pickle.loads(pickle.dumps(search.fit(messages, LABELS).best_estimator_))
    assert (search.cv_results_["mean_test_score"].tolist(), best.predict(messages).tolist()) == ([1, 0.5], LABELS)


@pytest.mark.parametrize(("names", "spam_label", "sign"), [((0, 1), None, 1), (("real", "junk"), "junk", -1)])
def test_it_gives_the_filters_own_log_odds(names, spam_label, sign):
    (spamfilter := Filter(":memory:")).learn(mails("ham", 60), "ham")
    spamfilter.learn(mails("spam", 60), "spam")
    classifier, new = SpamClassifier(spam_label=spam_label), mails("ham", 2, 900) + mails("spam", 300, 900)
    for label, name in zip(("ham", "spam"), names, strict=True):
        classifier = pickle.loads(pickle.dumps(classifier)).partial_fit(mails(label, 60), [name] * 60, classes=names)
    scores = spamfilter.score_many(iter(new))
    assert scores == [spamfilter.score(raw) for raw in new]
    assert sign * classifier.decision_function(new) == pytest.approx([score.log_odds for score in scores])
    assert classifier.predict(new[1:3]).tolist() == list(names)


@pytest.mark.parametrize(("X", "y"), [("text", [0]), (["a", None], [0, 1]), (["a", "b", "c"], [0, 1, 2])])
def test_bad_input_is_a_value_error(X, y):
    with pytest.raises(ValueError, match=r"X must|binary"):
        SpamClassifier().fit(X, y)


def test_scikit_learn_is_not_needed():
    code = "import sys, spamfilter; spamfilter.SpamClassifier().fit(['a', 'b'], [0, 1]).predict(['a']); "
    subprocess.run([sys.executable, "-c", code + "assert 'sklearn' not in sys.modules"], check=True)
