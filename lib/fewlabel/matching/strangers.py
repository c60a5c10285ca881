import torch


def strangeness(embedding, graph, labels):
    return torch.zeros(len(embedding))
