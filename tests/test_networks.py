import json
import pickle
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import torch
from runs import SMALL
from safetensors.numpy import save_file
from torch.nn import functional
from torchvision.ops import deform_conv2d

from dem_sr.networks import registry
from dem_sr.networks.cedgan import ConditionalDiscriminator
from dem_sr.networks.discriminator import discriminator
from dem_sr.networks.layers import convolve
from dem_sr.networks.tfasr import Deformable
from dem_sr.networks.weights import Facts, Weights, load_weights
from dem_sr.training.point_data import PointDataModule
from dem_sr.training.soap import Soap
from dem_sr.training.tile_data import TileDataModule

WITH_PRIOR = {"gisr": "kriged", "gisr-fast": "kriged", "gisr-points": "prior"}


def batch_for(network, scale=4):
    if network.task == "points":
        layout = "mix" if "prior" in network.inputs else "random"
        return PointDataModule(layout=layout, tile=40, batch_size=3).train_set[0]
    context = "surround" in network.inputs
    return TileDataModule(scale=scale, tile=48, context=context, batch_size=3).train_set[0]


def disturbed(name, **arguments):
    torch.manual_seed(0)
    network = registry.build(name, SMALL[name] | arguments)
    for parameter in network.parameters():
        parameter.data += 0.02 * torch.randn_like(parameter)
    return network.eval()


@pytest.mark.parametrize(
    ("name", "count"),
    [("gisr", 1_381_523), ("srcnn", 57_281), ("srresnet", 1_528_724), ("cedgan", 1_314_689)],
)
def test_networks_have_their_published_sizes(name, count):
    assert sum(p.numel() for p in registry.build(name, {}).parameters()) == count


def test_cedgans_discriminator_has_its_published_size_and_one_verdict():
    judge = ConditionalDiscriminator()
    assert sum(p.numel() for p in judge.parameters()) == 661_697
    assert judge(*torch.rand(2, 3, 1, 32, 32)).shape == (3, 1, 1, 1)


def test_the_deformable_convolution_equals_torchvisions():
    torch.manual_seed(0)
    layer, features = Deformable(5, 3), torch.randn(2, 5, 9, 12)
    layer.steering.weight.data.normal_(0, 0.3)
    offsets, masks = layer.steering(features).split(18, dim=1)
    expected = deform_conv2d(
        features, offsets, layer.weight, layer.bias, padding=1, mask=masks.sigmoid()
    )
    torch.testing.assert_close(layer(features), expected)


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
def test_every_network_has_the_truths_shape_and_can_learn(name, scale):
    network = disturbed(name, **({"scale": scale} if name == "srresnet" else {})).train()
    batch = batch_for(network, scale)
    output = network.on(batch)
    assert output.shape == batch["truth"].shape
    (output - batch["truth"].nan_to_num()).square().mean().backward()
    assert all(parameter.grad.isfinite().all() for parameter in network.parameters())
    if name in WITH_PRIOR:
        untrained = registry.build(name, SMALL[name]).on(batch)
        torch.testing.assert_close(untrained, batch[WITH_PRIOR[name]], atol=1e-3, rtol=0)


@pytest.mark.parametrize("name", registry.NETWORKS)
def test_no_network_depends_on_the_datum(name):
    network = disturbed(name)
    batch = batch_for(network)
    heights = {"coarse", "kriged", "bicubic", "surround", "prior", "samples"} & set(batch)
    raised = batch | {key: batch[key] + 1000 for key in heights}
    torch.testing.assert_close(network.on(raised) - 1000, network.on(batch), atol=0.05, rtol=0)


@pytest.mark.parametrize("name", WITH_PRIOR)
def test_bf16_does_not_round_the_heights(name):
    network = disturbed(name)
    batch = batch_for(network)
    exact = network.on(batch)
    with torch.autocast("cpu", torch.bfloat16):
        mixed = network.on(batch)
    assert (mixed - exact).std() < 0.05 * (exact - batch[WITH_PRIOR[name]]).std()


@pytest.mark.parametrize("name", ["gisr-fast", "gisr-points"])
def test_the_shipped_networks_turn_with_the_ground(name):
    network = disturbed(name)
    batch = batch_for(network)
    images = set(network.inputs) - {"step", "scale"}
    turned = batch | {key: batch[key].rot90(1, (2, 3)) for key in images}
    torch.testing.assert_close(network.on(turned), network.on(batch).rot90(1, (2, 3)))


@pytest.mark.parametrize("name", registry.NETWORKS)
def test_exports_equal_the_checkpoint(cli, name):
    network = disturbed(name)
    state = {f"network.{key}": value for key, value in network.state_dict().items()}
    facts = Facts(name, SMALL[name], [4], tile=40 if network.task == "points" else 48)
    torch.save({"state_dict": state, "dem_sr": facts.to_json()}, "a.ckpt")
    cli("export", "a.ckpt", "a.safetensors"), cli("export", "a.ckpt", "a.onnx")
    batch = batch_for(network)
    expected = network.on(batch).detach()

    assert load_weights("a.safetensors").facts == facts
    assert torch.equal(registry.restore(load_weights("a.safetensors")).on(batch), expected)
    session = onnxruntime.InferenceSession("a.onnx")
    (heights,) = session.run(None, {i.name: batch[i.name].numpy() for i in session.get_inputs()})
    np.testing.assert_allclose(heights, expected, atol=0.002)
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
