"""One network being trained: its buffers, and the steps that it is to take."""

import threading
from typing import NamedTuple

import numpy as np

from tercet.arrays import Array, Floats, Inputs, read_only
from tercet.network.layout import (
    CHUNK_ROWS,
    LANES,
    LayerStack,
    forward_buffers,
    pitch_for,
    round_up,
    rows_of,
)
from tercet.network.outputs import Targets
from tercet.network.passes import MASK_STARTS, BackwardBuffers, Dropout
from tercet.network.settings import NetworkSettings
from tercet.network.steps import (
    COUNTER_GAP,
    STEP,
    LabelledInputs,
    Optimiser,
    SharedSteps,
    ThreadBuffers,
    take_steps,
)
from tercet.numerics.aligned import aligned_zeros
from tercet.runtime.threads import run_all

# Work is counted in the multiplications of the forward pass.
SHARED_STEP_WORK = 200_000  # a step that repays a second thread
CALL_WORK = 1_000_000_000  # one compiled call, which Ctrl-C must wait for: about 0.1 s
STEP_OVERHEAD = 20_000
UNIT_WORK = 8  # of a unit for one row, apart from its weights
FIRST_PAUSE = 0.0002  # seconds

ADAM_MOMENTUM = 0.9
WARM_UP = 0.05  # the share of a cosine schedule over which the rate rises


class TrainingJob(NamedTuple):
    """What to learn from, and how."""

    settings: NetworkSettings
    examples: LabelledInputs
    random: np.random.Generator
    n_threads: int
    validation: LabelledInputs | None = None  # rows to stop early by


def examples_of(inputs: Inputs, labels: Array, weights: Floats | None) -> LabelledInputs:
    """The rows that have any weight, in the table's order."""
    order = np.arange(len(labels)) if weights is None else np.flatnonzero(weights)
    weights = np.empty(0) if weights is None else weights
    return LabelledInputs(
        rows_of(inputs), labels.astype(np.float32), read_only(weights), order.astype(np.int32)
    )


class Descent:
    """Moves `stack.parameters` in place. If `traced`, a worker keeps all that its last step saw."""

    def __init__(self, stack: LayerStack, job: TrainingJob, traced: bool = False) -> None:
        settings, examples, random, n_threads, _ = job
        self.stack, self.settings, self.random = stack, settings, random
        self.n_rows = len(examples.order)
        self.batch = min(settings.batch_size, self.n_rows)
        self.steps_per_epoch = -(-self.n_rows // self.batch)
        self.steps_planned = 0
        self.shuffled = settings.shuffle and self.steps_per_epoch > 1
        order = random.permutation(examples.order) if self.shuffled else examples.order
        self.examples = examples._replace(order=order)
        self.mean_weight = examples.weights[order].mean() if len(examples.weights) else 1.0

        work = self._step_work()
        self.steps_per_call = max(1, CALL_WORK // (work + STEP_OVERHEAD))
        self.n_parts = 1 if traced else _part_count(self.batch, work)
        self.optimiser = self._optimiser()
        dropout = self._dropout()
        self.workers = [self._worker(dropout, traced) for _ in range(min(n_threads, self.n_parts))]

    def plan(self, n_epochs: int) -> Array:
        """The steps of the next `n_epochs`."""
        steps = np.zeros((n_epochs, self.steps_per_epoch), STEP)
        done = np.arange(0, self.n_rows, self.batch)
        first, stride, salt = self._chances(n_epochs)
        steps["first"], steps["stride"] = (first + done * stride) % self.n_rows, stride
        steps["count"] = np.minimum(self.batch, self.n_rows - done)
        steps["salt"] = salt  # a row is met once an epoch, so one salt serves all its steps
        return self._with_rates(steps.ravel())

    def _with_rates(self, steps: Array) -> Array:
        steps["share"] = 1 / (steps["count"] * self.mean_weight)
        steps["decay"] = self.settings.alpha * steps["share"]
        steps["lasso"] = self.settings.group_lasso * steps["share"]

        numbers = self.steps_planned + 1 + np.arange(len(steps))
        self.steps_planned += len(steps)
        rates = self.rates(numbers)
        steps["shrink"] = 1 - rates * self.settings.weight_decay
        if self.settings.solver == "adam":  # from the kernel's running sums to unbiased means
            b1, b2 = self.optimiser.momentum, self.optimiser.memory
            rates *= (1 - b1) / (1 - b1**numbers) * np.sqrt((1 - b2**numbers) / (1 - b2))
        steps["rate"] = rates
        return steps

    def rates(self, step_numbers: Array) -> Floats:
        """The learning rate at each of these steps, counted from 1."""
        rates = np.full(len(step_numbers), float(self.settings.learning_rate_init))
        if self.settings.learning_rate == "cosine":
            elapsed = (step_numbers - 0.5) / (self.settings.max_iter * self.steps_per_epoch)
            rates *= np.minimum(elapsed / WARM_UP, 1) * (1 + np.cos(np.pi * elapsed)) / 2
        return rates

    def take(self, steps: Array) -> Floats:
        """Take `steps`, and return the loss that each met."""
        counters = np.zeros((self.n_parts + 1) * COUNTER_GAP, np.int64)
        run = SharedSteps(steps, np.zeros((self.n_parts, len(steps))), counters)
        shared = (self.stack, self.examples, self.optimiser, run)
        finished = threading.Event()

        def work(seat: int) -> None:
            pause = FIRST_PAUSE
            while not take_steps(*shared, self.workers[seat], seat):
                finished.wait(pause)
                pause *= 2  # on a busy machine, one thread is soon left to work alone
            finished.set()

        run_all(work, range(len(self.workers)), len(self.workers))
        losses: Floats = run.losses.cumsum(axis=0)[-1]  # `sum` picks its order by the shape
        return losses

    def _chances(self, n_epochs: int) -> Array:
        """Each epoch's start, stride and salt. They do not depend on how epochs are grouped."""
        chances = self.random.integers(1, 2**31, (n_epochs, 3)).T
        chances[2] = chances[2] % (MASK_STARTS - 1) + 1
        chances[:2] = chances[:2] % self.n_rows if self.shuffled else [[0], [1]]
        while (unfit := np.gcd(chances[1], self.n_rows) > 1).any():
            chances[1] += unfit  # only a stride coprime to the rows meets each once
        return chances[:, :, None]

    def _step_work(self) -> int:
        layers, data = self.stack.layers, self.examples.data
        rows_read = layers["inputs"].copy()
        rows_read[0] = data.numbers.shape[1] + 2 * data.slots.shape[1]
        work_a_row = int((rows_read + UNIT_WORK) @ layers["units"])
        return self.batch * work_a_row + 4 * len(self.stack.parameters)

    def _optimiser(self) -> Optimiser:
        size, adam = len(self.stack.parameters), self.settings.solver == "adam"
        return Optimiser(
            gradients=aligned_zeros(self.n_parts, size),
            velocity=aligned_zeros(size),
            squares=aligned_zeros(size if adam else 0),
            momentum=ADAM_MOMENTUM if adam else float(self.settings.momentum),
            memory=float(self.settings.beta_2),
        )

    def _dropout(self) -> Dropout:
        kept = 1 - float(self.settings.dropout)
        length = MASK_STARTS + pitch_for(self.stack.layers["units"].max()) if kept < 1 else 0
        masks = (self.random.random(length) < kept) / kept
        return Dropout(masks.astype(np.float32), kept, 0)

    def _worker(self, dropout: Dropout, traced: bool) -> ThreadBuffers:
        units = self.stack.layers["units"].tolist()
        n_rows = self.batch if traced else min(self.batch, CHUNK_ROWS)
        space = forward_buffers(self.examples.data, units, n_rows, traced)
        n_rows, pitch = len(space.rows), pitch_for(max(units[:-1], default=1))
        between = round_up(max(units[1:-1], default=0), LANES)
        back = BackwardBuffers(
            deltas=aligned_zeros(len(units), n_rows, pitch),
            output_deltas=aligned_zeros(units[-1], n_rows),
            transposed=aligned_zeros(len(units), between, pitch),
            zeros=aligned_zeros(pitch),
            n_numbers=self.examples.data.numbers.shape[1],
        )
        smoothing = float(self.settings.label_smoothing)
        targets = Targets(
            labels=aligned_zeros(n_rows),
            shares=aligned_zeros(n_rows),
            squared_error=self.settings.loss == "squared_error",
            right=1 - smoothing + smoothing / units[-1],
            wrong=smoothing / units[-1],
        )
        return ThreadBuffers(space, back, targets, dropout)


def _part_count(batch: int, work: int) -> int:
    """Two parts as soon as they pay, and more only while each keeps several chunks of rows."""
    if work < SHARED_STEP_WORK or batch < 48:
        return 1
    return min(8, 2 * max(1, batch // (8 * CHUNK_ROWS)))
