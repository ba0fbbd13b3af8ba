"""Trains the tagger of compose's check and writes its weights. See the guide to contributing."""

import random
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache

import numpy as np
import torch
from torch import Tensor, nn

from eitherway.apps.compose._coverage import tagger
from training.labels import MARKED, MARKS, training_lines, unmarked

EPOCHS, BATCH, LEARNING_RATE, WEIGHT_DECAY = 50, 32, 6e-3, 0.05
EMBEDDING, HIDDEN = 64, 128
DROPOUT, FEATURE_DROPOUT = 0.3, 0.25
SWAPPED, UNPUNCTUATED, RECASED, LENGTHENED = 0.25, 0.12, 0.1, 0.04
LONG, STEP = 64, 16

_features_of = cache(tagger.features_of)


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embedding = nn.Embedding(tagger.BUCKETS, EMBEDDING)
        nn.init.normal_(self.embedding.weight, std=0.05)
        self.lstm = nn.LSTM(
            EMBEDDING, HIDDEN, tagger.LAYERS, batch_first=True, dropout=DROPOUT, bidirectional=True
        )
        self.output = nn.Linear(2 * HIDDEN, 1 + 2 * len(tagger.KINDS))
        self.dropout = nn.Dropout(DROPOUT)

    def forward(self, features: Tensor) -> Tensor:
        # Hiding features makes it read the context, as it must for a word that it has not seen.
        kept = torch.rand(*features.shape, 1) > FEATURE_DROPOUT
        words = (self.embedding(features) * kept).sum(dim=2) / (1 - FEATURE_DROPOUT)
        states, _ = self.lstm(self.dropout(words))
        return self.output(self.dropout(states))


def lengthened(line: str, lines: list[str], parts: list[str]) -> str:
    """With a long list, or with other requests after it. Without these, it tires of long ones."""
    count = random.randint(4, 40)
    if random.random() < 0.5:
        return random.choice([" ", ". ", "\\n"]).join([line, *random.sample(lines, count // 4)])
    more = random.sample(parts, count)
    if random.random() < 0.2:
        name = random.choice([f"{more[0]} ", more[0], more[0][0]])
        more = [f"{name}{number}" for number in range(count)]
    between = random.choice([", ", ", ", ", ", "; ", "\\n", "\\n- ", "\\n1. "])
    return line.replace("[P ", "".join(f"[P {part}]{between}" for part in more) + "[P ", 1)


def varied(line: str, phrases: Mapping[str, list[str]]) -> str:
    """The request with some phrases from other requests, and perhaps typed with less care."""

    def swapped(found: re.Match[str]) -> str:
        other = f"[{found[1]} {random.choice(phrases[found[1]])}]"
        return other if random.random() < 2 * SWAPPED else found[0]

    if random.random() < 0.5:
        line = MARKED.sub(swapped, line)
    if random.random() < UNPUNCTUATED:
        line = re.sub(r"[,:;.](?= |$)", "", line)
    if random.random() < RECASED:
        recase = random.choice([str.lower, str.lower, str.title, str.upper])
        line = re.sub(r"(?<![\[\\\w])\w+", lambda word: recase(word[0]), line)
    return line


def example(line: str) -> tuple[Tensor, Tensor]:
    text, spans = unmarked(line)
    tokens = tagger.tokens_of(text)
    tags = [0] * len(tokens)
    for start, end, mark in spans:
        inside = [at for at, one in enumerate(tokens) if start < one.end() and one.start() < end]
        for at in inside:
            tags[at] = 1 + 2 * MARKS.index(mark) + (at != inside[0])
    return torch.tensor([_features_of(token[0]) for token in tokens]), torch.tensor(tags)


def batches(lines: list[str]) -> Iterator[tuple[Tensor, ...]]:
    """A batch's requests have one length, so none needs padding. Long ones are cut to match."""
    by_length = defaultdict(list)
    for features, tags in map(example, random.sample(lines, len(lines))):
        length = len(tags) if len(tags) < LONG else len(tags) // STEP * STEP
        by_length[length].append((features[:length], tags[:length]))
    found = [
        same[at : at + BATCH] for same in by_length.values() for at in range(0, len(same), BATCH)
    ]
    for batch in random.sample(found, len(found)):
        yield tuple(map(torch.stack, zip(*batch, strict=True)))


def trained(lines: list[str]) -> Network:
    phrases = defaultdict(list)
    for mark, phrase in MARKED.findall("\n".join(lines)):
        phrases[mark].append(phrase)
    network = Network()
    optimizer = torch.optim.AdamW(
        network.parameters(), LEARNING_RATE, weight_decay=WEIGHT_DECAY, fused=True
    )
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, EPOCHS)
    for epoch in range(EPOCHS):
        total = 0.0
        some = random.sample(lines, int(LENGTHENED * len(lines)))
        longer = [lengthened(line, lines, phrases["P"]) for line in some]
        for features, tags in batches([varied(line, phrases) for line in (*lines, *longer)]):
            loss = nn.functional.cross_entropy(network(features).mT, tags, reduction="sum")
            optimizer.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(network.parameters(), 20 * BATCH)
            optimizer.step()
            total += loss.item()
        schedule.step()
        print(f"Epoch {epoch + 1} of {EPOCHS}: a loss of {total / len(lines):.2f} per request")
    return network


def main() -> None:
    random.seed(0)
    torch.manual_seed(0)
    torch.set_num_threads(1)
    weights = trained(training_lines()).state_dict()
    np.savez_compressed(tagger.WEIGHTS, **{name: w.half().numpy() for name, w in weights.items()})


if __name__ == "__main__":
    main()
