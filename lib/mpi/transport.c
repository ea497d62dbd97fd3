/* The core's transport, over MPI. */
#include <stdbool.h>
#include <stdlib.h>
#include <stencil/mpi.h>

#include "base/error.h"
#include "base/integers.h"

/* MPI counts in int. */
enum { MOST_BYTES = 1 << 30 };

static stencil_status check(int code, const char *what) {
    char text[MPI_MAX_ERROR_STRING] = "";
    int length = 0;
    if (code == MPI_SUCCESS)
        return STENCIL_OK;
    MPI_Error_string(code, text, &length);
    return stencil_fail(STENCIL_TRANSPORT_FAILED, "MPI could not %s: %s", what, text);
}

static bool is_running(void) {
    int initialised = 0;
    int finalised = 0;
    MPI_Initialized(&initialised);
    MPI_Finalized(&finalised);
    return initialised && !finalised;
}

static stencil_status check_running(void) {
    return is_running() ? STENCIL_OK
                        : stencil_fail(STENCIL_INVALID, "MPI is not running: use a grid on ranks between MPI_Init and "
                                                        "MPI_Finalize, of the MPI that libstencil was built with");
}

static int piece(uint64_t bytes, uint64_t done) {
    return done < bytes ? (int)stencil_min((int64_t)(bytes - done), MOST_BYTES) : 0;
}

/* Every exchange starts with this one. */
static stencil_status maximum(void *user, double *values, int64_t count) {
    STENCIL_TRY(check_running());
    return check(MPI_Allreduce(MPI_IN_PLACE, values, (int)count, MPI_DOUBLE, MPI_MAX, *(MPI_Comm *)user), "reduce");
}

static stencil_status broadcast(void *user, void *data, uint64_t bytes, int64_t root) {
    for (uint64_t done = 0; done < bytes; done += MOST_BYTES)
        STENCIL_TRY(check(MPI_Bcast((char *)data + done, piece(bytes, done), MPI_BYTE, (int)root, *(MPI_Comm *)user),
                          "broadcast"));
    return STENCIL_OK;
}

static stencil_status shift(void *user, const void *sent, uint64_t sent_bytes, int64_t to, void *received,
                            uint64_t received_bytes, int64_t from) {
    for (uint64_t done = 0;; done += MOST_BYTES) {
        int out = to < 0 ? 0 : piece(sent_bytes, done);
        int in = from < 0 ? 0 : piece(received_bytes, done);
        if (!out && !in)
            return STENCIL_OK;
        STENCIL_TRY(
            check(MPI_Sendrecv(out ? (const char *)sent + done : NULL, out, MPI_BYTE, out ? (int)to : MPI_PROC_NULL, 0,
                               in ? (char *)received + done : NULL, in, MPI_BYTE, in ? (int)from : MPI_PROC_NULL, 0,
                               *(MPI_Comm *)user, MPI_STATUS_IGNORE),
                  "exchange with a neighbour"));
    }
}

static void release(void *user) {
    if (is_running())
        MPI_Comm_free(user);
    free(user);
}

static stencil_status count_ranks(MPI_Comm comm, stencil_transport *transport) {
    int numbers[3] = {0};
    MPI_Comm node = MPI_COMM_NULL;
    STENCIL_TRY(check(MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN), "return its errors"));
    STENCIL_TRY(check(MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node), "find the node"));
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
    int inter = 0;
    STENCIL_TRY(check_running());
    if (comm == MPI_COMM_NULL || MPI_Comm_test_inter(comm, &inter) != MPI_SUCCESS || inter)
        return stencil_fail(STENCIL_INVALID,
                            "the communicator is null or joins two groups: give one of a single group");
    MPI_Comm *own = malloc(sizeof(MPI_Comm));
    if (!own)
        return stencil_fail(STENCIL_NO_MEMORY, "the host has no memory left for a communicator");
    stencil_transport transport = {sizeof transport,       .user = own,    .maximum = maximum,
                                   .broadcast = broadcast, .shift = shift, .release = release};
    stencil_status status = check(MPI_Comm_dup(comm, own), "duplicate the communicator");
    if (status != STENCIL_OK) {
        free(own);
        return status;
    }
    status = count_ranks(*own, &transport);
    if (status == STENCIL_OK)
        return stencil_grid_create_split(context, options, split, &transport, grid);
    release(own);
    return status;
}

stencil_status stencil_mpi_grid_create_fortran(int64_t comm, stencil_context *context,
                                               const stencil_grid_options *options, const stencil_split *split,
                                               stencil_grid **grid) {
    STENCIL_TRY(check_running());
    /* Open MPI gives a zeroed handle for a number that it does not know. */
    MPI_Comm converted = MPI_Comm_f2c((MPI_Fint)comm);
    return stencil_mpi_grid_create(converted ? converted : MPI_COMM_NULL, context, options, split, grid);
}
