"""Learns word embeddings by predicting each word's neighbours, and prints the most similar words.

The text comes from a toy grammar. The model is never told which words are of one kind.
"""

import argparse
import random

import numpy as np

import tensorweir as tw
from tensorweir import ops

KINDS = {
    "animal": ["otter", "heron", "badger", "goat"],
    "worker": ["baker", "miller", "sailor", "weaver"],
    "food": ["bread", "barley", "plums", "cheese"],
    "place": ["river", "meadow", "harbour", "orchard"],
    "vehicle": ["cart", "barge", "sledge", "wagon"],
}
SENTENCES = [
    "a hungry {animal} eats {food} at dawn",
    "the wild {animal} sleeps beside the {place}",
    "the old {worker} sells fresh {food} today",
    "a tired {worker} steers the {vehicle} home",
    "the heavy {vehicle} moves past the {place}",
]
WINDOW = 2
SIZE = 12


def neighbour_pairs(sentences: int) -> list[tuple[str, str]]:
    """Each word of some random sentences, with each word at most WINDOW away from it."""
    choose = random.Random(1).choice
    pairs = []
    for _ in range(sentences):
        words = choose(SENTENCES).format(**{k: choose(v) for k, v in KINDS.items()}).split()
        pairs += [
            (word, other)
            for i, word in enumerate(words)
            for j, other in enumerate(words)
            if 0 < abs(i - j) <= WINDOW
        ]
    return pairs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", default=tw.DEFAULT_TARGET, help="the server")
    args = parser.parse_args()
    words, ids = np.unique(neighbour_pairs(2000), return_inverse=True)
    ids = ids.reshape(-1, 2)

    word = ops.placeholder("int64", shape=[None])
    neighbour = ops.placeholder("int64", shape=[None])
    table = tw.get_variable("table", [len(words), SIZE], initializer="uniform")
    logits = ops.embedding_lookup([table], word) @ tw.get_variable("output", [SIZE, len(words)])
    losses, _ = ops.sparse_softmax_cross_entropy_with_logits(logits, neighbour)
    loss = ops.mean(losses, 0)

    unit = ops.l2_normalize(table)
    similarity = ops.mat_mul(ops.gather(unit, word), unit, transpose_b=True)
    _, nearest = ops.top_k_v2(similarity, 4)

    with tw.Session(args.target, seed=1) as session:
        # Adagrad takes the lookup's sparse gradient, and touches only the rows in the batch.
        step = session.minimize(loss, tw.Adagrad(1.0))
        session.initialize()
        session.upload_dataset("pairs", {word: ids[:, 0], neighbour: ids[:, 1]})
        for report in session.train(
            "pairs", step, loss=loss, batch_size=128, steps=2000, report_every=500
        ):
            print(f"step {report.step}  loss {report.loss:.4f}")
        asked = np.searchsorted(words, [members[0] for members in KINDS.values()])
        # The word that is most like any word is itself.
        for first, *others in words[session.run(nearest, {word: asked})]:
            print(f"{first} is like {' '.join(others)}")


if __name__ == "__main__":
    main()
