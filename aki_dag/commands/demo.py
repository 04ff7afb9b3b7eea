"""aki demo"""

import os
from typing import Literal

from aki_dag.commands.add import add
from aki_dag.commands.run import run
from aki_dag.config import data_folder, load_config
from aki_dag.pipeline.announce import say

PATIENTS = 6000
HOSPITALS: dict[Literal["mimic", "eicu"], int] = {"mimic": 1, "eicu": 2}
"""Each format, with its seed."""


def demo() -> None:
    folder = data_folder() / "demo"
    os.environ["AKI_DATA"] = str(folder)
    for source, seed in HOSPITALS.items():
        name = f"simulated-{source}"
        if name not in load_config().datasets:
            from aki_dag.simulate import simulate

            say(f"Simulating {PATIENTS:,} patients for {name}.")
            simulate(folder / "sources" / name, format=source, patients=PATIENTS, seed=seed)
            add(name, [folder / "sources" / name])
    run([])
    say(f"All of this is simulated. To explore it with the other commands: export AKI_DATA={folder}")
