"""The library on PyOpenCL's queue, with PyOpenCL's kernels on its memory."""

import numpy as np
import pytest

import libstencil as st

cl = pytest.importorskip("pyopencl")

START = np.random.default_rng(0).uniform(0, 1, (11, 23)).astype(np.float32)


@pytest.fixture(scope="module")
def queue():
    name = st.Context().devices[0].name
    device = next(d for platform in cl.get_platforms() for d in platform.get_devices() if d.name.strip() == name)
    own = cl.Context([device])
    yield cl.CommandQueue(own)
    del own  # Intel's driver forgets a context that only its queues hold.


@pytest.fixture(scope="module")
def context(queue):
    return st.opencl.adopt(queue)


def shot(context=None, **options):
    u = st.Field(st.Grid(START.shape, context=context), START, boundary=[st.Neumann(0), st.Absorbing(3)], **options)
    wave = st.Wave(u, velocity=1.0, order=4)
    wave.add_sources([5.5, 7], np.ones(50))
    return wave, wave.add_receivers([[2, 3.5]])


def test_an_adopted_context_works_on_the_callers_queue(queue, context):
    assert st.opencl.queue_of(context) == queue.int_ptr


@pytest.mark.slow
def test_steps_wait_behind_the_callers_event_and_the_call_does_not(queue, context):
    (ours, our_line), (plain, plain_line) = shot(context), shot()
    gate = cl.UserEvent(queue.context)
    try:
        events = [st.opencl.enqueue(ours, steps, wait_for=[gate]) for steps in (7, 300, 1)]
        done = cl.Event.from_int_ptr(events[0].int_ptr)
        assert ours.steps == 308
        assert done.command_execution_status != cl.command_execution_status.COMPLETE
    finally:
        gate.set_status(cl.command_execution_status.COMPLETE)
    plain.step(308)
    np.testing.assert_array_equal(our_line.traces, plain_line.traces)
    np.testing.assert_array_equal(ours.field.read(), plain.field.read())


@pytest.mark.slow
def test_the_callers_kernel_on_another_queue_changes_a_lent_buffer_between_steps(queue, context):
    source = """kernel void raise(global float *u, long offset, long pitch) {
        u[offset + get_global_id(0) * pitch + get_global_id(1)] += get_global_id(0);
    }"""
    kernel = cl.Kernel(cl.Program(queue.context, source).build(), "raise")
    other = cl.CommandQueue(queue.context)
    (ours, _), (plain, _) = shot(context), shot()
    for _ in range(3):
        stepped = st.opencl.enqueue(ours, 5)
        loan = st.opencl.lend(ours.field)
        assert (loan.storage, loan.dtype, loan.scale, loan.pitch[1]) == ("buffer", np.float32, 1, 1)
        arguments = cl.Buffer.from_int_ptr(loan.int_ptr), np.int64(loan.offset), np.int64(loan.pitch[0])
        raised = kernel(other, START.shape, None, *arguments, wait_for=[cl.Event.from_int_ptr(stepped.int_ptr)])
        other.flush()
        st.opencl.take_back(ours.field, wait_for=[raised])
        plain.step(5)
        plain.field.write(plain.field.read() + np.arange(11, dtype=np.float32)[:, None])
    np.testing.assert_array_equal(ours.field.read(), plain.field.read())


@pytest.mark.slow
@pytest.mark.parametrize("storage", ["image", "image_array"])
@pytest.mark.parametrize("dtype", ["float32", "float16"])
def test_a_lent_image_holds_the_cells_where_the_loan_says(queue, context, storage, dtype):
    wave, _ = shot(context, storage=storage, dtype=dtype)
    wave.step(2)
    loan = st.opencl.lend(wave.field)
    image = cl.Image.from_int_ptr(loan.int_ptr)
    cells = np.empty((image.height, image.width * loan.channels), loan.dtype)
    cl.enqueue_copy(queue, cells, image, origin=(0, 0, loan.first_layer), region=(image.width, image.height, 1))
    found = cells[loan.corner[0] :, loan.corner[1] :][:11, :23].astype(np.float32) / loan.scale
    np.testing.assert_array_equal(found, wave.field.read())


@pytest.mark.slow
def test_what_cannot_work_is_refused_and_takes_no_step(queue, context):
    wave, _ = shot(context)
    foreign = cl.UserEvent(cl.Context([queue.device]))
    foreign.set_status(cl.command_execution_status.COMPLETE)
    with pytest.raises(ValueError, match=r"event 0 .* another OpenCL context"):
        st.opencl.enqueue(wave, 3, wait_for=[foreign])
    with pytest.raises(ValueError, match="int_ptr"):
        st.opencl.adopt("queue")
    with pytest.raises(st.UnsupportedError, match="float16"):
        st.opencl.enqueue(shot(context, dtype="float16")[0], 3)
    assert wave.steps == 0


@pytest.mark.parametrize("inputs", [{"previous": np.zeros((3, 3))}, {"previous": 1e300}, {"velocity": -1}], ids=str)
def test_a_refused_solver_leaves_a_loan_standing(context, inputs):
    u = st.Field(st.Grid((40, 44), context=context))
    loan = st.opencl.lend(u)
    with pytest.raises(ValueError, match=next(iter(inputs))):
        st.Wave(u, **{"velocity": 1.0} | inputs)
    assert st.opencl.lend(u) == loan


@pytest.mark.slow
def test_released_receivers_stop_taking_memory(context):
    wave, line = shot(context)
    many = wave.add_receivers(np.ones((100_000, 2)))
    st.opencl.enqueue(wave, 1)
    held = context.devices[0].memory_in_use
    del many
    st.opencl.enqueue(wave, 1)
    assert context.devices[0].memory_in_use < held - 400_000
    assert line.traces.shape == (1, 2)
