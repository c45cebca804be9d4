import torch
from torch.nn.parallel import DistributedDataParallel

from profilo_pipeline.diagnosis.catalogue import SNIPPETS, bottlenecks
from profilo_pipeline.diagnosis.evidence.metrics import METRICS
from profilo_pipeline.diagnosis.snippets import (
    autocast,
    fewer_all_reduces,
    loader_workers,
    pad_linear,
    selective_checkpoint,
)


def test_the_catalogue_names_only_what_exists_and_leaves_no_snippet_unused():
    entries = bottlenecks().values()
    assert {metric for entry in entries for metric in entry.metrics} <= METRICS.keys()
    used = {fix.snippet for entry in entries for fix in entry.fixes.values()} - {None}
    assert used == {file.name for file in SNIPPETS.iterdir() if file.is_file()}


def test_padding_keeps_the_outputs():
    layer, x = torch.nn.Linear(67, 101), torch.randn(3, 67)
    output = pad_linear.padded(layer)(torch.nn.functional.pad(x, (0, 61)))
    assert output.shape == (3, 128)
    assert torch.allclose(output[:, :101], layer(x), atol=1e-5)


def test_autocast_computes_in_bf16():
    assert autocast.forward(torch.nn.Linear(4, 4), torch.randn(2, 4)).dtype == torch.bfloat16


def test_selective_checkpointing_repeats_every_other_layer():
    layers, calls = torch.nn.ModuleList(torch.nn.Linear(4, 4) for _ in range(4)), []
    for layer in layers:
        layer.register_forward_pre_hook(lambda *_: calls.append(1))
    selective_checkpoint.forward(layers, torch.randn(2, 4)).sum().backward()
    assert len(calls) == 6


def test_the_loader_delivers_everything():
    assert torch.cat(list(loader_workers.loader(range(10), 4, workers=1))).tolist() == list(range(10))


def test_accumulating_all_reduces_once(tmp_path, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    torch.distributed.init_process_group("gloo", f"file://{tmp_path}/store", rank=0, world_size=1)
    try:
        model, reductions = DistributedDataParallel(torch.nn.Linear(4, 1)), []

        def count(_, bucket):
            reductions.append(bucket.index())
            done = torch.futures.Future()
            done.set_result(bucket.buffer())
            return done

        model.register_comm_hook(None, count)
        fewer_all_reduces.accumulate(model, [torch.ones(4)] * 3)
        assert reductions == [0]
        assert torch.allclose(model.module.weight.grad, torch.ones(1, 4))
    finally:
        torch.distributed.destroy_process_group()
