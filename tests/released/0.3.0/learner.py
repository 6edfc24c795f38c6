def last_action(observation, mask):
    return mask.nonzero()[0][-1]


def learn(task, report):
    task.make_vec(2).reset(seed=task.seed)
    report(task.steps // 2, last_action)
    return last_action
