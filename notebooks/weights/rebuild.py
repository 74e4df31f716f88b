"""Train the Experts that notebooks 10 and 11 load. Those for a table start from the shipped one."""

from pathlib import Path

import joblib

import rangerlab as rl

TWO, SHIPPED = rl.TWO_PLAYER, rl.Expert()
TEN_CARDS = "Tc Td Jc Jd Qc Qd Kc Kd Ac Ad"
LOW_CARDS = "2c 2d 5c 5d 6c 6d 7c 7d Kc Kd"
PLANS = {
    "reply_to_expert": (TWO, {"effort": 2, "start": SHIPPED, "against": SHIPPED}),
    "reply_to_greedy": (TWO, {"effort": 1, "start": SHIPPED, "against": rl.Greedy()}),
    "reversing_play_on": (TWO.replace(order="reversing", play_on=True), {"start": SHIPPED}),
    "reversing_four_turns": (TWO.replace(order="reversing", turns=4), {"start": SHIPPED}),
    "reversing": (TWO.replace(order="reversing"), {"start": SHIPPED}),
    "play_on": (TWO.replace(play_on=True), {"start": SHIPPED}),
    "one_draw": (TWO.replace(draws=1), {"start": SHIPPED}),
    "small_ten": (rl.THREE_CARD.replace(deck=TEN_CARDS, max_range=3), {}),
    "small_lopsided": (rl.THREE_CARD.replace(deck=LOW_CARDS, max_range=4, dealer_min=3), {}),
    "small_twelve": (rl.THREE_CARD.replace(deck="Q-A", max_range=5, dealer_min=3), {}),
    "small_five_card": (
        rl.FIVE_CARD.replace(deck="9h Th Jh Qh Kh Ah 9s Ts Js Qs Ks As", max_range=4),
        {},
    ),
}


def rebuild(name: str) -> None:
    rules, options = PLANS[name]
    expert = rl.train(rules, seed=0, progress=True, **{"effort": 0.7} | options)
    expert.save(Path(__file__).with_name(f"{name}.npz"))


if __name__ == "__main__":
    joblib.Parallel(-1, prefer="threads")(map(joblib.delayed(rebuild), PLANS))
