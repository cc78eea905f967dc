"""The findings as one HTML page, which needs no other file and runs no script."""

import math
from importlib import resources

from vicinal.core.extras import require
from vicinal.search.findings import LEARNED, Findings, title
from vicinal.search.report.axes import Axis
from vicinal.search.report.examples import examples
from vicinal.search.results import Trial


def page(findings: Findings) -> str:
    jinja = require("jinja2", "search", "The report")
    environment = jinja.Environment(
        autoescape=True, undefined=jinja.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["titled"] = title
    template = environment.from_string(resources.files(__name__).joinpath("page.html").read_text(encoding="utf-8"))
    trials, effects = findings.result.trials, findings.result.effects()
    scored = [trial for trial in trials if trial.state != "failed"]
    known = [effect for effect in effects if not math.isnan(effect.mean)]
    records: list[Trial] = []  # the complete trials that beat all before them
    for trial in scored:
        if trial.state == "complete" and (not records or trial.score > records[-1].score):
            records.append(trial)
    accuracies = [100 * end for outcome in findings.comparison.outcomes.values() for end in outcome.accuracy]
    html: str = template.render(
        findings=findings,
        task=findings.task,
        comparison=findings.comparison,
        learned=LEARNED,
        trials=trials,
        scored=scored,
        records=records,
        effects=known,
        unknown=[effect.op for effect in effects if effect not in known],
        examples=examples(findings.task, findings.learned if findings.learned.usage else findings.task.form.preset),
        accuracy_axis=Axis.around(accuracies),
        effect_axis=Axis.around([0, *(end for effect in known for end in effect[1:])]),
        score_axis=Axis.around([trial.score for trial in scored]),
        trial_axis=Axis.around([0, max(trials[-1].number + 1, 5)]),
    )
    return html
