/* The core's transport, over MPI. */
#include "base/error.h"
#include "base/host.h"
#include "base/integers.h"
#include "mpi/communicators.h"

/* MPI counts in int. */
enum { MOST_BYTES = 1 << 30 };

/* Whether this thread may call MPI now. Any thread may ask. */
static stencil_status check_running(void) {
    int initialised = 0;
    int finalised = 0;
    int level = MPI_THREAD_SINGLE;
    int is_main = 0;
    MPI_Initialized(&initialised);
    MPI_Finalized(&finalised);
    if (!initialised || finalised)
        return stencil_fail(STENCIL_INVALID, "MPI is not running: use a grid on ranks between MPI_Init and "
                                             "MPI_Finalize, of the MPI that libstencil was built with");
    MPI_Query_thread(&level);
    MPI_Is_thread_main(&is_main);
    if (level < MPI_THREAD_SERIALIZED && !is_main)
        return stencil_fail(STENCIL_INVALID, "MPI takes calls only from the thread that started it: make collective "
                                             "calls there, or start MPI with MPI_THREAD_SERIALIZED");
    return STENCIL_OK;
}

static MPI_Comm comm_of(void *user) { return ((stencil_communicator *)user)->comm; }

static int piece(uint64_t bytes, uint64_t done) {
    return done < bytes ? (int)stencil_min((int64_t)(bytes - done), MOST_BYTES) : 0;
}

/* Every exchange starts with this one. */
static stencil_status maximum(void *user, double *values, int64_t count) {
    STENCIL_ENTER();
    STENCIL_TRY(check_running());
    return stencil_communicator_check(
        MPI_Allreduce(MPI_IN_PLACE, values, (int)count, MPI_DOUBLE, MPI_MAX, comm_of(user)), "reduce");
}

static stencil_status broadcast(void *user, void *data, uint64_t bytes, int64_t root) {
    STENCIL_ENTER();
    for (uint64_t done = 0; done < bytes; done += MOST_BYTES)
        STENCIL_TRY(stencil_communicator_check(
            MPI_Bcast((char *)data + done, piece(bytes, done), MPI_BYTE, (int)root, comm_of(user)), "broadcast"));
    return STENCIL_OK;
}

static stencil_status shift(void *user, const void *sent, uint64_t sent_bytes, int64_t to, void *received,
                            uint64_t received_bytes, int64_t from) {
    STENCIL_ENTER();
    for (uint64_t done = 0;; done += MOST_BYTES) {
        int out = to < 0 ? 0 : piece(sent_bytes, done);
        int in = from < 0 ? 0 : piece(received_bytes, done);
        if (!out && !in)
            return STENCIL_OK;
        STENCIL_TRY(stencil_communicator_check(
            MPI_Sendrecv(out ? (const char *)sent + done : NULL, out, MPI_BYTE, out ? (int)to : MPI_PROC_NULL, 0,
                         in ? (char *)received + done : NULL, in, MPI_BYTE, in ? (int)from : MPI_PROC_NULL, 0,
                         comm_of(user), MPI_STATUS_IGNORE),
            "exchange with a neighbour"));
    }
}

static stencil_status count_ranks(MPI_Comm comm, stencil_transport *transport) {
    int numbers[3] = {0};
    MPI_Comm node = MPI_COMM_NULL;
    STENCIL_TRY(stencil_communicator_check(MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node),
                                           "find the node"));
    MPI_Comm_rank(comm, &numbers[0]);
    MPI_Comm_size(comm, &numbers[1]);
    MPI_Comm_rank(node, &numbers[2]);
    MPI_Comm_free(&node);
    transport->rank = numbers[0];
    transport->ranks = numbers[1];
    transport->node_rank = numbers[2];
    return STENCIL_OK;
}

stencil_status stencil_mpi_grid_create(MPI_Comm comm, stencil_context *context, const stencil_grid_options *options,
                                       const stencil_split *split, stencil_grid **grid) {
    STENCIL_ENTER();
    stencil_communicator *own = NULL;
    int inter = 0;
    STENCIL_TRY(check_running());
    if (comm == MPI_COMM_NULL || MPI_Comm_test_inter(comm, &inter) != MPI_SUCCESS || inter)
        return stencil_fail(STENCIL_INVALID,
                            "the communicator is null or joins two groups: give one of a single group");
    STENCIL_TRY(stencil_communicator_create(comm, &own));
    stencil_transport transport = {sizeof transport,       .user = own,    .maximum = maximum,
                                   .broadcast = broadcast, .shift = shift, .release = stencil_communicator_release};
    stencil_status status = count_ranks(own->comm, &transport);
    /* The core keeps its own note of the caller's mode. */
    if (status == STENCIL_OK)
        return STENCIL_CALL_BACK(stencil_grid_create_split(context, options, split, &transport, grid));
    stencil_communicator_release(own);
    return status;
}

stencil_status stencil_mpi_grid_create_fortran(int64_t comm, stencil_context *context,
                                               const stencil_grid_options *options, const stencil_split *split,
                                               stencil_grid **grid) {
    STENCIL_ENTER();
    STENCIL_TRY(check_running());
    /* Open MPI gives a zeroed handle for a number that it does not know. */
    MPI_Comm converted = MPI_Comm_f2c((MPI_Fint)comm);
    return stencil_mpi_grid_create(converted ? converted : MPI_COMM_NULL, context, options, split, grid);
}
