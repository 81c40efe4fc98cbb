"""Changes that tests make inside other processes, which import this module by name."""

import itertools
import os
import signal
import time
from types import SimpleNamespace

from unmt import interruption
from unmt.cli.main import main
from unmt.pipeline import launcher
from unmt.pipeline.worker import serve_spawned


def spawned_with(hook, *arguments):
    economise()
    hook()
    serve_spawned(*arguments)


def command(environment, arguments, hook=None):
    """The `unmt` command, as a launcher would start it."""
    os.environ.update(environment)
    if hook:
        hook()
    main(arguments)


def economise(patch=setattr):
    """Small shards, short outputs from networks that never learn to stop, and a clock that ticks when it is read."""
    from unmt.models import seq2seq
    from unmt.stages import synthetic
    from unmt.systems import monitor

    def shortened(search):
        return lambda decoder, limits, *rest: search(decoder, limits.clamp(max=4), *rest)

    patch(synthetic, "SHARD", 400)
    patch(seq2seq, "beam_search", shortened(seq2seq.beam_search))
    patch(monitor, "time", SimpleNamespace(monotonic=itertools.count().__next__))


def at_step(step, rank, action):
    """Call `action` as the rank starts on an update."""
    from unmt.systems.translation import TranslationSystem

    losses = TranslationSystem.losses

    def hooked(self, update):
        if (update.step, self.global_rank) == (step, rank):
            action()
        return losses(self, update)

    TranslationSystem.losses = hooked


def signal_self(number):
    signal_process(os.getpid(), number)


def signal_process(process, number):
    """Returns once this rank has heard of it, be it from the driver."""
    os.kill(process, number)
    while not interruption.received():
        time.sleep(0.01)


def spoil_losses(rank, steps):
    """The loss is infinite on one rank, though its gradient is not."""
    from unmt.systems.translation import TranslationSystem

    loss = TranslationSystem.loss

    def spoilt(self, batch):
        result = loss(self, batch)
        bad = self.global_rank == rank and self.step in steps
        return result._replace(total=result.total + float("inf")) if bad else result

    TranslationSystem.loss = spoilt


def die_in_first_stage():
    from unmt.stages.files import DemoText

    DemoText.run = lambda self, work: signal_self(signal.SIGKILL)


def die_on_connecting():
    launcher.serve = lambda *arguments: signal_self(signal.SIGKILL)
