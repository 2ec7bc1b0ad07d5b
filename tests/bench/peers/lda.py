"""Prints the seconds of one iteration of scikit-learn's batch LDA on a corpus."""

import json
import sys
import time

import numpy as np
from corpus import Corpus
from scipy import sparse
from sklearn.decomposition import LatentDirichletAllocation


def main() -> None:
    corpus = Corpus(**json.loads(sys.argv[1]))
    tokens = corpus.tokens()
    documents = np.arange(corpus.documents).repeat(corpus.length)
    counts = sparse.csr_matrix((np.ones(tokens.size), (documents, tokens.ravel())))
    # With these, one online step is one batch iteration, without the perplexity that `fit` adds.
    sizes = {"batch_size": corpus.documents, "total_samples": corpus.documents}
    model = LatentDirichletAllocation(corpus.topics, learning_decay=0, n_jobs=-1, **sizes)
    start = time.perf_counter()
    model.partial_fit(counts)
    print(time.perf_counter() - start)


if __name__ == "__main__":
    main()
