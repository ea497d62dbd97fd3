"""The examples, in both languages, run as users run them."""

import math
import re
import subprocess
import sys
from pathlib import Path

import matplotlib.image
import numpy as np
import pytest

import libstencil as st

ROOT = Path(__file__).parents[2]
PLATE = "# 2 3\n1 2 3.5\n4 5 8.5\n"


@pytest.fixture(params=["c", "python"])
def example(request, tmp_path):
    def run(name, *arguments):
        program = [sys.executable, ROOT / f"examples/{name}.py"]
        if request.param == "c":
            program = [ROOT / f"build/release/examples/{name}"]
            if not program[0].exists():
                pytest.skip("the C examples are not in build/release, where tests/run builds them")
        return subprocess.run([*program, *map(str, arguments)], cwd=tmp_path, capture_output=True, text=True)

    return run


in_python = pytest.mark.parametrize("example", ["python"], indirect=True)


def printed(result, sentence):
    """The numbers that stand where `sentence` has a #."""
    assert result.returncode == 0, result.stderr
    found = re.search(r"(-?[\d.]+)".join(map(re.escape, sentence.split("#"))), result.stdout)
    assert found, result.stdout
    return [float(number) for number in found.groups()]


def printed_mean(result):
    return printed(result, "mean #,")[0]


def assert_refused(result, cause, folder):
    assert result.returncode == 1
    assert re.search(cause, result.stderr), result.stderr
    assert "Traceback" not in result.stderr
    assert not list(folder.glob("*.png"))


def assert_picture(path):
    assert len(np.unique(matplotlib.image.imread(path))) > 100


@pytest.mark.slow
def test_heat_gives_the_published_mean_of_the_csc_problem(example, tmp_path):
    assert printed_mean(example("heat")) == 59.281239
    assert_picture(tmp_path / "heat.png")


@pytest.mark.slow
def test_an_insulated_bottle_keeps_its_mean(example, data, tmp_path):
    assert printed_mean(example("heat", data / "csc-heat/bottle.dat")) == 86.51385
    assert_picture(tmp_path / "heat.png")


@pytest.mark.slow
def test_a_grid_saved_on_windows_reads_alike(example, tmp_path):
    (tmp_path / "plate").write_text("A plate\n" + PLATE.replace(" ", "\t") + "\n", encoding="utf-8-sig", newline="\r\n")
    assert printed_mean(example("heat", "plate")) == 4


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (PLATE.replace("3.5", "3,5"), "3,5"),
        (PLATE.replace("3.5", "nan"), "(?i)nan"),
        (PLATE + "7 8 9\n", "2 x 3"),
        (PLATE.replace("2 3\n", "3 2\n", 1), "3 x 2"),
        (PLATE.replace("2 3\n", "4 3\n", 1), "4 x 3"),
    ],
)
def test_a_bad_grid_is_refused_with_its_cause(example, tmp_path, text, cause):
    (tmp_path / "plate").write_text(text)
    assert_refused(example("heat", "plate"), cause, tmp_path)


@pytest.mark.slow
def test_the_shot_needs_no_data(example, tmp_path):
    assert "shot on 1200 x 350" in example("shot").stdout
    assert_picture(tmp_path / "shot.png")


@pytest.mark.slow
def test_the_shot_runs_through_marmousi(example, data, tmp_path):
    model = data / "marmousi2/marmousi_vp_20m_176x851.bin"
    assert "shot on 851 x 176" in example("shot", model, 851, 176, 20).stdout
    assert_picture(tmp_path / "shot.png")


@pytest.mark.slow
@pytest.mark.parametrize(("dtype", "cause"), [("<f8", "must hold 2400 bytes"), (">f4", "velocities span")])
def test_a_model_of_another_type_is_refused(example, tmp_path, dtype, cause):
    np.linspace(1500, 4500, 600).astype(dtype).tofile(tmp_path / "model")
    assert_refused(example("shot", "model", 30, 20, 10), cause, tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("example", ["c", pytest.param("python", marks=pytest.mark.slow)], indirect=True)
def test_a_settled_gray_scott_pattern_loses_what_it_is_fed(example, tmp_path):
    low, high, fed, removed = printed(example("gray_scott"), "v from # to #, fed #, removed #")
    assert 0 <= low < high / 10 < 0.1
    assert removed == pytest.approx(fed, rel=1e-3)
    assert_picture(tmp_path / "gray_scott.png")


@pytest.mark.slow
@in_python
def test_nonlinear_diffusion_keeps_its_mean_and_the_top_of_a_tall_block(example, tmp_path):
    result = example("nonlinear_diffusion")
    assert printed(result, "mean went from # to #") == pytest.approx([(0.5 + 3 + 8) * 0.7**2 / 8] * 2, rel=1e-5)
    _, nonlinear, linear = printed(result, "peak went from # to #, and with ordinary diffusion to #")
    assert nonlinear == 8
    assert linear == pytest.approx(8 * math.erf(0.35 / math.sqrt(4 * 0.03)) ** 2, rel=0.01)
    assert_picture(tmp_path / "nonlinear_diffusion.png")


@pytest.mark.slow
@in_python
def test_a_luneburg_lens_focuses_on_its_rim(example, tmp_path):
    radius, x, y, gain = printed(example("maxwell"), "radius # focuses at (#, #), with a gain of #")
    assert math.hypot(x - radius, y) < 0.25
    # Most of what meets the lens passes through a spot of under half a wavelength.
    assert 2 * radius / 0.5 < gain < 2 * radius / 0.25
    assert_picture(tmp_path / "maxwell.png")


@in_python
def test_tripling_the_density_reflects_half_and_the_layers_take_the_rest(example, tmp_path):
    result = example("acoustics")
    assert printed(result, "the echo is # of") == pytest.approx([0.5], abs=0.005)
    assert printed(result, "have left # of")[0] < 0.005
    assert_picture(tmp_path / "acoustics.png")


@pytest.mark.slow
@in_python
def test_the_heat_sink_gives_off_all_its_power(example, tmp_path):
    result = example("heat_sink")
    watts, above, below = printed(result, "of # W, # go to the moving air, and # leave")
    assert above + below == pytest.approx(watts, abs=2e-3)
    seconds, steps, explicit = printed(result, "# s took # steps, in place of #")
    assert seconds == 600
    assert steps < explicit / 1000
    assert_picture(tmp_path / "heat_sink.png")


@pytest.mark.slow
@in_python
def test_a_steady_chip_gives_all_its_power_to_the_cooler(example, tmp_path):
    result = example("chip")
    assert printed(result, "make # W, and the cooler removes # W") == pytest.approx([62, 62], rel=1e-4)
    mean, peak = printed(result, "mean # C, peak # C")
    assert mean == pytest.approx(35 + 62 / (2e4 * 0.012**2), abs=0.01)
    count, hot = printed(result, "# cells are above # C")
    assert mean < hot < peak
    assert 0 < count < 25 * 23  # The busy core's cells.
    assert_picture(tmp_path / "chip.png")


@pytest.mark.slow
@in_python
def test_the_elastic_shot_takes_a_model_from_a_file(example, tmp_path):
    vp = np.broadcast_to(np.where(np.arange(40) < 10, 1500, 3000), (90, 40))
    np.savez(tmp_path / "model.npz", vp=vp, vs=vp * (vp > 1500) / 2, density=vp)
    assert "elastic shot on 90 x 40" in example("elastic", "model.npz").stdout
    assert_picture(tmp_path / "elastic.png")


@pytest.mark.slow
@in_python
def test_the_tissue_stores_what_it_absorbs_of_focused_ultrasound(example, tmp_path):
    result = example("ultrasound")
    # Diffraction and the bone both draw the focus in from the bowl's centre.
    assert 22 < printed(result, "the focus is # mm")[0] < 30
    absorbed, stored = printed(result, "# J are absorbed, and # J stored")
    assert stored == pytest.approx(absorbed, rel=1e-3)
    assert_picture(tmp_path / "ultrasound.png")


@pytest.mark.slow
@in_python
def test_radar_finds_the_depth_of_a_pipe(example, tmp_path):
    depth, found = printed(example("radar"), "top, # m down, seems # m down")
    assert found == pytest.approx(depth, abs=0.02)
    assert_picture(tmp_path / "radar.png")


@pytest.mark.slow
@in_python
def test_the_ring_has_its_published_resonances(example, tmp_path):
    found = printed(example("ring"), "resonances at #, #, # times")
    assert found == pytest.approx([0.118192, 0.147431, 0.175779], rel=0.005)
    assert_picture(tmp_path / "ring.png")


def small_model(folder):
    """Layers with a step in them, as raw values and as SEG-Y."""
    x, z = np.ogrid[:120, :60]
    velocity = np.where(z < 8, 1500, 1800 + 300 * ((z + 4 * (x > 60)) // 14)).astype("<f4")
    velocity.tofile(folder / "model")
    st.segy.write_image(folder / "model.sgy", velocity, spacing=20)


@pytest.mark.slow
def test_a_migration_of_a_raw_model_leaves_a_picture(example, tmp_path):
    small_model(tmp_path)
    assert "shots: reverse time" in example("migration", "model", 120, 60, 20).stdout
    assert_picture(tmp_path / "migration.png")


@pytest.mark.slow
@in_python
def test_both_migrations_of_a_segy_model_follow_its_reflectors(example, tmp_path):
    small_model(tmp_path)
    result = example("migration", "model.sgy", "--shots", 8)
    for method in ("Reverse time", "Kirchhoff"):
        assert printed(result, f"{method}: a correlation of #")[0] > 0.5
    assert st.segy.read_model(tmp_path / "image.sgy").spacing == (20, 20)


def assert_inverted(result, folder):
    fall, before, after = printed(result, "fell # times, and the error went from # to # m/s")
    assert fall > 10
    assert after < before
    assert_picture(folder / "inversion.png")


@pytest.mark.slow
@in_python
def test_an_inversion_cuts_the_misfit_and_the_error(example, tmp_path):
    small_model(tmp_path)
    assert_inverted(example("inversion", "model.sgy", "--shots", 6), tmp_path)


@pytest.mark.full
@in_python
def test_an_inversion_improves_the_smooth_marmousi_model(example, data, tmp_path):
    true, smooth = (data / f"marmousi2/marmousi_vp{kind}_20m_176x851.bin" for kind in ("", "_smooth"))
    assert_inverted(example("inversion", true, 851, 176, 20, "--start", smooth), tmp_path)


@pytest.mark.slow
@in_python
def test_thermometers_find_the_conductivity(example, tmp_path):
    result = example("thermometers")
    assert printed(result, "fit to # K")[0] < 0.015
    before, after = printed(result, "went from # to #")
    assert after < before / 4
    assert_picture(tmp_path / "thermometers.png")


@pytest.mark.full
@in_python
def test_an_elastic_inversion_of_marmousi_improves_both_speeds(example, data, tmp_path):
    result = example("elastic_inversion", data / "marmousi2/elastic_12.5m.npz")
    for name in "vp", "vs":
        before, after = printed(result, f"in {name} went from # to #")
        assert after < 0.95 * before
    assert_picture(tmp_path / "elastic_inversion.png")


@pytest.mark.slow
@in_python
def test_a_rod_sheds_vortices_at_the_known_rate(example, tmp_path):
    """In open water, Williamson measured 0.165. Walls ten diameters apart raise that a little."""
    assert 0.165 < printed(example("vortex_street"), "Strouhal number #")[0] < 0.185
    assert_picture(tmp_path / "vortex_street.png")


@pytest.mark.slow
@pytest.mark.parametrize("example", ["c"], indirect=True)
def test_a_sphere_has_about_the_known_drag(example, tmp_path):
    """Schiller and Naumann's formula is for open air. The narrow tunnel and the coarse sphere both add to it."""
    assert 1 < printed(example("sphere"), "coefficient #")[0] / (24 / 100 * (1 + 0.15 * 100**0.687)) < 1.15
    assert_picture(tmp_path / "sphere.png")


@pytest.mark.slow
@in_python
def test_a_heated_cavity_has_its_published_nusselt_number(example, tmp_path):
    rayleigh, nusselt = printed(example("cavity"), "Rayleigh number #, Nusselt number #")
    assert (rayleigh, nusselt) == pytest.approx((1e5, 4.519), rel=0.01)
    assert_picture(tmp_path / "cavity.png")


@pytest.mark.full
@in_python
def test_a_tilted_ring_has_drag_and_lift_but_no_side_force(example, tmp_path):
    """Its tube is a rod at Reynolds number 50, whose drag coefficient is about 1.5 across an open stream."""
    drag, lift, side = printed(example("mesh"), "drag #, lift # and side force #")
    assert 0.7 < drag / (1e6 * 1.5 * 1000 * 0.02**2 / 2 * np.pi * 0.0075 * 0.0025) < 1.4
    assert abs(side) < 0.02 * abs(lift)
    assert_picture(tmp_path / "mesh.png")
