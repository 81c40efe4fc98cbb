"""The latent discriminator of Lample et al. (2018a), which guesses a language from each encoder state.

There it has three hidden layers of 1,024 units and an optimiser of its own. Here it has two, twice as wide as the
encoder, and both players are updated in one step, each with the other held fixed.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

SMOOTHING = 0.1


class Discriminator(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Linear(width, 2 * width),
            nn.LeakyReLU(0.2),
            nn.Linear(2 * width, 2 * width),
            nn.LeakyReLU(0.2),
            nn.Linear(2 * width, 1),
        )

    def losses(self, states: Tensor, second: bool) -> tuple[Tensor, Tensor]:
        """Summed over states [N, D] of the first or the `second` language: its own loss, and the encoder's.

        The first has a gradient for the discriminator alone, the other for the encoder alone.
        """
        fixed = {name: weight.detach() for name, weight in self.layers.named_parameters()}
        guesses = self.layers(states.detach()).float()
        fooled = torch.func.functional_call(self.layers, fixed, states).float()
        truth = torch.full_like(guesses, 1 - SMOOTHING if second else SMOOTHING)
        return (
            F.binary_cross_entropy_with_logits(guesses, truth, reduction="sum"),
            F.binary_cross_entropy_with_logits(fooled, 1 - truth, reduction="sum"),
        )
