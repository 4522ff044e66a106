# The English frames. To replace them, copy this file and name the copy in the params under `topics: frames:`.
# {} stands for the phrase or one of its words. Only `topics` is required.
language: en

topics:  # the next token should be a topic
  - The word "{}" is used when talking about
  - The word "{}" is used when talking about the
  - |-
    Each expression is followed by words that often occur in the same text.
    "tax refund": income, government, claim, owe
    "jealous": lover, rival, suspect, angry
    "wash the dishes": sink, dinner, soap, chores
    "coward": afraid, run, fight, shame
    "wooden chair": sit, table, kitchen, creak
    "{}":

verb: to {}  # how a verb is cited, so that it is not read as a noun

metaphor: The word "{}" is a  # the next token may be one of the labels
labels: [metaphor, metaphorical, figurative, slang, colloquial]

use: Here, "{}" refers to the  # goes on a new line after the sentence
neutral: "Here is a phrase: {}"  # for the phrase's own surprisal
