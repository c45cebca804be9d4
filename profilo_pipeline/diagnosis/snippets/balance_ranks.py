def deal(lengths: list[int], ranks: int) -> list[list[int]]:
    # The indices of a step's samples for each rank: the longest first, to whoever has least so far.
    hands: list[list[int]] = [[] for _ in range(ranks)]
    for index in sorted(range(len(lengths)), key=lambda index: -lengths[index]):
        min(hands, key=lambda hand: sum(lengths[each] for each in hand)).append(index)
    return hands
