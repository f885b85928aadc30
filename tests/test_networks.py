import json
import pickle
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import torch
from safetensors.numpy import save_file
from torch.nn import functional

from dem_sr.networks import registry
from dem_sr.networks.discriminator import discriminator
from dem_sr.networks.layers import convolve
from dem_sr.networks.weights import Facts, Weights, load_weights
from dem_sr.training.soap import Soap
from dem_sr.training.tile_data import TileDataModule

SMALL = {"gisr": {"width": 8, "blocks": 1}, "gisr-fast": {"width": 8, "depth": 4}}


def batch_for(network, scale=4):
    context = "surround" in network.inputs
    return TileDataModule(scale=scale, tile=36, context=context, batch_size=3).train_set[0]


def disturbed(name, **arguments):
    torch.manual_seed(0)
    network = registry.build(name, SMALL[name] | arguments)
    for parameter in network.parameters():
        parameter.data += 0.02 * torch.randn_like(parameter)
    return network.eval()


def test_gisr_has_the_papers_size():
    assert sum(p.numel() for p in registry.build("gisr", {}).parameters()) == 1_381_523


def test_the_discriminator_gives_one_probability_a_tile():
    verdicts = discriminator()(torch.rand(2, 1, 32, 32))
    assert verdicts.shape == (2, 1, 1, 1)
    assert ((verdicts > 0) & (verdicts < 1)).all()


def test_gisrs_tail_is_the_shuffle_and_strided_convolution():
    network, features = disturbed("gisr"), torch.randn(2, 32, 10, 14)
    expected = network.tail(functional.pixel_shuffle(features, 2))
    torch.testing.assert_close(network._shuffle_and_tail(features), expected)


@pytest.mark.parametrize("shape", [(2, 8, 13, 18), (1, 16, 32, 32), (5, 8, 1, 31)])
def test_winograd_equals_direct_convolution(shape):
    torch.manual_seed(0)
    inputs = [torch.randn(s, requires_grad=True) for s in (shape, (24, shape[1], 3, 3), (24,))]
    ours, direct = convolve(*inputs), functional.conv2d(*inputs, padding=1)
    assert "Winograd" in ours.grad_fn.name()
    pull = torch.randn_like(direct)
    results = ((y, *torch.autograd.grad(y, inputs, pull)) for y in (ours, direct))
    torch.testing.assert_close(*results, atol=2e-3, rtol=1e-4)


@pytest.mark.parametrize("scale", [2, 3, 4, 6, 8])
@pytest.mark.parametrize("name", registry.NETWORKS)
def test_an_untrained_network_is_kriging_and_can_learn(name, scale):
    network = registry.build(name, SMALL[name])
    batch = batch_for(network, scale)
    torch.testing.assert_close(network.on(batch), batch["kriged"], atol=1e-3, rtol=0)
    network = disturbed(name).train()
    (network.on(batch) - batch["truth"].nan_to_num()).square().mean().backward()
    assert all(parameter.grad.isfinite().all() for parameter in network.parameters())


@pytest.mark.parametrize("name", registry.NETWORKS)
def test_bf16_does_not_round_the_heights(name):
    network = disturbed(name)
    batch = batch_for(network)
    exact = network.on(batch)
    with torch.autocast("cpu", torch.bfloat16):
        mixed = network.on(batch)
    assert (mixed - exact).std() < 0.05 * (exact - batch["kriged"]).std()


def test_gisr_fast_turns_with_the_ground():
    network = disturbed("gisr-fast")
    batch = batch_for(network)
    turned = batch | {name: batch[name].rot90(1, (2, 3)) for name in ("surround", "valid")}
    torch.testing.assert_close(network.on(turned), network.on(batch).rot90(1, (2, 3)))


@pytest.mark.parametrize("name", registry.NETWORKS)
def test_exports_equal_the_checkpoint(cli, name):
    network = disturbed(name)
    state = {f"network.{key}": value for key, value in network.state_dict().items()}
    facts = Facts(name, SMALL[name], [4], tile=36 if name == "gisr" else 64)
    torch.save({"state_dict": state, "dem_sr": facts.to_json()}, "a.ckpt")
    cli("export", "a.ckpt", "a.safetensors"), cli("export", "a.ckpt", "a.onnx")
    batch = batch_for(network)
    expected = network.on(batch).detach()

    assert load_weights("a.safetensors").facts == facts
    assert torch.equal(registry.restore(load_weights("a.safetensors")).on(batch), expected)
    session = onnxruntime.InferenceSession("a.onnx")
    (heights,) = session.run(None, {i.name: batch[i.name].numpy() for i in session.get_inputs()})
    np.testing.assert_allclose(heights, expected, atol=2e-3)
    assert b"site-packages" not in Path("a.onnx").read_bytes()


def test_a_checkpoint_cannot_run_code(refused):
    class Trap:
        def __reduce__(self):
            return Path.touch, (Path("sprung"),)

    Path("bad.ckpt").write_bytes(pickle.dumps(Trap(), protocol=2))
    assert "not a dem_sr checkpoint" in refused("export", "bad.ckpt", "a.safetensors")


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"format": 99}, "newer"), ({"network": "os.system"}, "no network"), ({}, "do not fit")],
)
def test_foreign_weights_are_refused(refused, change, cause):
    facts = json.loads(Facts("gisr", {}, [4]).to_json()) | change
    save_file({"a": np.zeros(1)}, "w.safetensors", {"dem_sr": json.dumps(facts)})
    assert cause in refused("export", "w.safetensors", "out.safetensors")


def test_diverged_weights_are_refused(refused):
    weights = Weights(Facts("gisr", {}, [4]), {"a": np.full(1, np.nan)})
    Path("w.safetensors").write_bytes(weights.to_bytes())
    assert "diverged" in refused("export", "w.safetensors", "out.safetensors")


def test_soap_solves_an_ill_conditioned_fit_sooner_than_adam():
    torch.manual_seed(0)
    inputs = (
        torch.randn(256, 12) * torch.logspace(0, -2, 12) @ torch.linalg.qr(torch.randn(12, 12))[0]
    )
    targets, losses = inputs @ torch.randn(12, 6), []
    for kind in (Soap, torch.optim.Adam):
        weight = torch.zeros(6, 12, requires_grad=True)
        optimizer = kind([weight], lr=0.05)
        for _ in range(200):
            optimizer.zero_grad()
            (loss := functional.mse_loss(inputs @ weight.T, targets)).backward()
            optimizer.step()
        losses.append(loss.item())
    assert losses[0] < 0.1 * losses[1]
