"""Measure a model's quality, hard cases and speed beside the peers, and print Markdown tables."""

import comity
from benchmarks import hard_cases, quality, speed
from benchmarks.common import parser

if __name__ == "__main__":
    options = parser(__doc__).parse_args()
    model = comity.load(options.model)
    quality.report(model, options.data, options.split)
    hard_cases.report(model, options.data, options.split)
    speed.report(options.model, options.data, options.split)
