"""Facts about the model language.

`./dev generate` writes this file from the registry and the table of settings.
"""

# The keys of a model.json under which a node lists its children.
CHILDREN_KEYS = {
    "components",
    "fields",
    "of",
    "states",
}

# Each goes down one level: from a group to its rows, or from a row to the cells of its list.
SEQUENCE_FAMILIES = {
    "bernoulli_set",
    "hmm",
    "lda",
    "markov",
    "multinomial",
    "sequence",
}

SETTINGS = {
    "categories",
    "censored",
    "count",
    "exposure",
    "factors",
    "fixed",
    "form",
    "given",
    "key",
    "labels",
    "lags",
    "length",
    "noise",
    "period",
    "prior_coefficients",
    "prior_coefficients_weight",
    "prior_covariance",
    "prior_covariance_weight",
    "prior_initial",
    "prior_initial_weight",
    "prior_location",
    "prior_location_weight",
    "prior_mean",
    "prior_mean_log",
    "prior_mean_log_weight",
    "prior_mean_weight",
    "prior_missing_probability",
    "prior_missing_probability_weight",
    "prior_probabilities",
    "prior_probabilities_weight",
    "prior_probability",
    "prior_probability_weight",
    "prior_rate",
    "prior_rate_weight",
    "prior_scale",
    "prior_scale_weight",
    "prior_topics",
    "prior_topics_weight",
    "prior_transitions",
    "prior_transitions_weight",
    "prior_variance",
    "prior_variance_log",
    "prior_variance_log_weight",
    "prior_variance_weight",
    "prior_weights",
    "prior_weights_weight",
    "prior_zero_probability",
    "prior_zero_probability_weight",
    "pseudo_count",
    "ridge",
    "tie",
    "trials",
    "zero_truncated",
}

# Their values are names, even where they look like numbers.
LABEL_SETTINGS = {
    "categories",
    "key",
    "labels",
}

# Their values are models.
MODEL_SETTINGS = {
    "length",
}

# Other tools' keywords of a fit, separated by spaces, and what to use here.
FIT_GUESSES = [
    (
        "covariance_type cov_type modelNames modelName",
        "an mvn takes form=full, diagonal or spherical, and tie shares its covariance, as in "
        "mixture(3, mvn(x, y, form=diagonal, tie=[covariance]))",
    ),
    (
        "formula",
        "write y ~ x1 + x2 as the model regression(y, x1, x2)",
    ),
    (
        "lengths ntimes",
        "the fit takes a column that names each row's sequence as --group-by",
    ),
    (
        "max_iter n_iter maxit itmax iter_max iterations max_iterations",
        "the fit takes --max-iterations",
    ),
    (
        "n_components components num_components n_clusters clusters centers k g nclass n_classes "
        "classes n_mix count",
        "the number of components comes first in the model, with no name, as in mixture(3, mvn(x,"
        " y)) or hmm(3, mvn(x, y))",
    ),
    (
        "n_init nrep nstart restarts",
        "the fit takes --restarts",
    ),
    (
        "n_states states",
        "the number of states comes first in the model, with no name, as in hmm(3, gaussian(x))",
    ),
    (
        "n_topics num_topics",
        "the number of topics comes first in the model, with no name, as in lda(10, words)",
    ),
    (
        "random_state random_seed seed",
        "the fit takes --seed",
    ),
    (
        "reg_covar min_covar",
        "ridge adds to every variance, as in mixture(3, mvn(x, y, ridge=1e-6))",
    ),
    (
        "sample_weight",
        "the fit takes a column of weights as --weights",
    ),
    (
        "tol tolerance",
        "the fit takes --tolerance",
    ),
]
