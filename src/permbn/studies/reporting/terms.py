"""What a report's labels stand for, so that it can be read without the papers."""

PAPER_NOTE = (
    "The paper is Tsamardinos and Borboudakis (2010), *Permutation Testing Improves Bayesian "
    "Network Learning*. A table or figure has the paper's number only if it has the paper's grid. "
    "An asterisk marks a method that the paper does not have."
)
GRAPH_MEASURES = (
    "SHD, the structural Hamming distance, adds to the errors the shared edges whose direction "
    "differs between the two equivalence classes. Precision is the share of found edges that are "
    "true, and recall the share of true edges that are found."
)

_TESTS = {
    "A{}": "{}, compared with a chi-square distribution",
    "A{}h": "{}, compared with a chi-square whose degrees of freedom leave out empty rows and "
    "columns",
    "P{}B": "{}, compared with its values on permuted data",
    "P{}A": "{}, compared with its values on permuted data, drawn only until the decision is clear",
    "P{}F": "{}, compared with a chi-square fitted to its mean on permuted data",
    "P{}E": "{}, compared with a chi-square that has its exact mean over all permutations",
    "P{}M": "{}, compared with a scaled chi-square that has its exact mean and variance over all "
    "permutations",
}
_STATISTICS = {"G": "the likelihood ratio statistic G", "X": "Pearson's statistic"}

MEANINGS = {
    **{
        label.format(letter): meaning.format(statistic)
        for label, meaning in _TESTS.items()
        for letter, statistic in _STATISTICS.items()
    },
    "Mixed": "permbn's test for labels and numbers, of the residuals after regressing on Z",
    "FisherZ": "the partial correlation test, for numbers that depend on each other linearly",
    # Learners.
    "posterior": "permbn's learner that averages over graphs, and gives each edge a probability",
    "pc": "permbn's PC, which removes an edge when a test finds its ends independent",
    "pc-mixed": "permbn's PC, with a test for labels and numbers",
    "fci": "permbn's FCI, which is PC extended to allow for hidden common causes",
    "posterior-hidden": "permbn's posterior learner, allowing for hidden common causes",
    "causal-learn-fci": "causal-learn's FCI",
    "bnlearn-tabu": "the tabu search of R's bnlearn, with the BIC score",
    "bnlearn-tabu-bde": "the tabu search of R's bnlearn, with the BDe score",
    "bnlearn-hc": "the hill climbing of R's bnlearn, with the BIC score",
    "bnlearn-pc": "the PC of R's bnlearn",
    "pyagrum-miic": "pyAgrum's MIIC, which works from mutual information",
    "causal-learn-pc": "causal-learn's PC",
    "pgmpy-hc": "pgmpy's hill climbing, with the BIC score",
    "flop": "FLOP, a search over orders of the columns, for linear effects and normal noise",
    "boss": "causal-learn's BOSS, a search over orders, for linear effects and normal noise",
    "direct-lingam": "DirectLiNGAM, for linear effects and noise that is not normal",
    # Classifiers.
    "NB": "naive Bayes, in which the class is each feature's only parent",
    "TAN-CMI": "naive Bayes with a tree of features, chosen by conditional mutual information",
    "TAN-OMI-CR": "naive Bayes with a tree chosen by training accuracy, within an order of the "
    "features",
    "TAN-CR": "naive Bayes with a tree chosen by training accuracy",
    "ML": "tables fitted by maximum likelihood",
    "CLL": "tables that maximise the conditional log likelihood of the class",
    "MM": "tables that maximise the margin between the true class and the next best",
}
