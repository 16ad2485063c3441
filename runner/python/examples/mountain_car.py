"""Values a policy in Gymnasium's MountainCar, and plots the value of the states that it visits."""

import gymnasium as gym
import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

import tinytd


def policy(observation: NDArray[np.float32]) -> list[float]:
    """Mostly drives the way that the car is moving."""
    return [0.05, 0.05, 0.9] if observation[1] >= 0 else [0.9, 0.05, 0.05]


def main(steps: int = 200_000, path: str = "mountain_car.png") -> None:
    env = gym.make("MountainCar-v0")
    value = tinytd.evaluate(env, policy, gamma=0.99, steps=steps)

    rng, states = np.random.default_rng(1), []
    for episode in range(60):
        observation, _ = env.reset(seed=episode)
        terminated = truncated = False
        while not (terminated or truncated):
            states.append(observation)
            observation, _, terminated, truncated, _ = env.step(
                rng.choice(3, p=policy(observation))
            )

    figure = Figure(figsize=(6, 4), layout="constrained")
    axes = figure.subplots()
    position, velocity = np.transpose(states)
    points = axes.scatter(position, velocity, c=value(states), s=4)
    axes.set(xlabel="position", ylabel="velocity", title="The value of driving with the motion")
    figure.colorbar(points, label="discounted return")
    figure.savefig(path, dpi=120)
    print(f"A start at rest is worth {value([-0.5, 0.0]):.1f}. The plot is in {path}.")


if __name__ == "__main__":
    main()
