"""Importing this registers `awsim_py/Drive-v0` with Gymnasium. See docs/gymnasium.md."""

try:
    import gymnasium
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "awsim_py.gym needs gymnasium, of the 'gym' extra: pip install 'gymnasium>=1'.",
        name=error.name,
    ) from None

from awsim_py.gym.birds_eye import CHANNELS
from awsim_py.gym.course import Situation
from awsim_py.gym.drive import DriveEnv
from awsim_py.gym.rules import default_ending, default_reward
from awsim_py.gym.state_vector import FIELDS

__all__ = ["CHANNELS", "FIELDS", "DriveEnv", "Situation", "default_ending", "default_reward"]

gymnasium.register("awsim_py/Drive-v0", "awsim_py.gym.drive:DriveEnv", max_episode_steps=1000)
