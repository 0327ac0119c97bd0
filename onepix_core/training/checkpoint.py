"""Keep a training's state after each epoch, so that the same command resumes after a kill."""

from dataclasses import dataclass
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import nn
from torch.optim import Optimizer

from onepix_core.errors import OnepixError
from onepix_core.files import write_whole

VERSION = "1"
CHECKPOINT_FILE = "checkpoint.safetensors"


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    recipe: str
    """Names the data and the settings; another recipe's checkpoint is refused."""
    every_seconds: float = 0
    """The least time between two saves."""

    def save(self, body: nn.Module, optimizer: Optimizer, epochs_done: int) -> None:
        tensors = dict(body.state_dict())
        for name, parameter in body.named_parameters():
            tensors |= {f"{name}/{kind}": value for kind, value in optimizer.state[parameter].items()}
        metadata = {"version": VERSION, "recipe": self.recipe, "epochs_done": str(epochs_done)}
        write_whole(self.path, save({name: tensor.cpu().contiguous() for name, tensor in tensors.items()}, metadata))

    def restore(self, body: nn.Module, optimizer: Optimizer) -> int:
        """Load the saved weights and optimizer state, if any, and return the number of epochs already done."""
        if not self.path.exists():
            return 0
        try:
            return self._read_into(body, optimizer)
        except (SafetensorError, KeyError, TypeError, RuntimeError) as error:
            raise OnepixError(f"'{self.path}' is damaged; delete it, and the training starts again.") from error

    def _read_into(self, body: nn.Module, optimizer: Optimizer) -> int:
        with safe_open(self.path, "pt") as file:
            if file.metadata()["recipe"] != self.recipe:
                raise OnepixError(
                    f"'{self.path.parent}' holds an unfinished training with other data or settings; "
                    "repeat its command, or choose another --out."
                )
            body.load_state_dict({name: file.get_tensor(name) for name in body.state_dict()})
            parameters = dict(body.named_parameters())
            for key in set(file.keys()) - body.state_dict().keys():
                name, kind = key.split("/")
                value, parameter = file.get_tensor(key), parameters[name]
                like = parameter.detach().clone() if value.ndim else parameter.new_zeros(())  # in its layout
                optimizer.state[parameter][kind] = like.copy_(value)
            return int(file.metadata()["epochs_done"])
