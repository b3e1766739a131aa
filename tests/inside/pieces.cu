// Kernels on the pieces of a program's own pool. The fake driver runs these too.
#include "../../include/cudacheck.h"
#include "inside.h"

const int SEGMENT = 4096;

// The piece lies at this index of the segment, with or without room around it.
static float *cut(float *segment, int at, int count, bool has_zones = true, cudaStream_t stream = nullptr) {
    size_t zone = has_zones ? cudacheck_pool_zone() : 0;
    cudacheck_pool_allocated(segment + at, count * sizeof(float), zone, zone, stream);
    return segment + at;
}

// Its bytes are not printed, since zones lie there.
static float *new_segment() {
    float *segment;
    cudaMalloc(&segment, SEGMENT * sizeof *segment);
    cudaMemset(segment, 0, SEGMENT * sizeof *segment);
    return segment;
}

__global__ void peek_through(float *out, float *const *pointers, long index) {
    *out = pointers[0][index];  // here: peek_through
}

CASE(past_a_piece) {
    // finds overrun global read in peek: 4 bytes past the end of the 400-byte piece
    peek<<<1, 1>>>(new_floats(), cut(new_segment(), 256, COUNT), COUNT - 1 + wrong);
}

CASE(into_the_next_piece) {
    float *segment = new_segment(), *piece = cut(segment, 256, COUNT);
    cut(segment, 1024, 50);
    // finds overrun global write in poke: and lands in the 200-byte piece
    poke<<<1, 1>>>(piece, wrong ? 768 : 0);
}

CASE(back_from_the_end_of_a_piece_without_zones) {
    float *segment = new_segment(), *piece = cut(segment, 256, COUNT, false);
    cut(segment, 256 + COUNT, COUNT, false);
    peek<<<1, 1>>>(new_floats(), piece + COUNT, -1);
    // finds overrun global read in peek: 4 bytes past the end of the 400-byte piece
    peek<<<1, 1>>>(new_floats(), piece, COUNT - 1 + wrong);
}

CASE(piece_that_is_reused_before_the_wait) {
    float *segment = new_segment(), *out = new_floats(), *piece = cut(segment, 256, COUNT);
    step_fake_gpu(0);
    // finds overrun global read in peek: of the 400-byte piece
    peek<<<1, 1>>>(new_floats(), piece, COUNT - 1 + wrong);
    cudacheck_pool_freed(piece);
    peek<<<1, 1>>>(out, cut(segment, 256, 1000), 999);
}

CASE(freed_piece) {
    float *piece = cut(new_segment(), 256, COUNT);
    if (wrong) cudacheck_pool_freed(piece);
    // finds use-after-free global read in peek: the 400-byte piece
    peek<<<1, 1>>>(new_floats(), piece, 1);
}

CASE(written_freed_piece) {
    float *piece = cut(new_segment(), 256, COUNT);
    if (wrong) cudacheck_pool_freed(piece);
    // finds use-after-free global write in poke: freed by its pool
    poke<<<1, 1>>>(piece, 1);
}

CASE(loaded_pointer_to_a_piece) {
    float *segment = new_segment(), *piece = cut(segment, 256, COUNT);
    cut(segment, 1024, 50);
    // finds overrun global read in peek_through: 4 bytes past the end of the 400-byte piece
    peek_through<<<1, 1>>>(new_floats(), on_gpu(&piece, 1), COUNT - 1 + wrong);
}

// By the time of the launch, both of the graph's pieces are freed, and a shorter one lies there.
CASE(pieces_of_a_capture) {
    float *segment = new_segment(), *out = new_floats();
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    cudaStreamCreate(&stream);
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    // finds overrun global write in poke: of the 400-byte piece
    poke<<<1, 1, 0, stream>>>(cut(segment, 256, COUNT, true, stream), COUNT - 1 + wrong);
    cudacheck_pool_freed(segment + 256);
    poke<<<1, 1, 0, stream>>>(cut(segment, 256, 1000, true, stream), 999);
    peek<<<1, 1, 0, stream>>>(out, segment + 256, 999);
    cudacheck_pool_freed(segment + 256);
    cudaStreamEndCapture(stream, &graph);
    cut(segment, 256, 10, true, stream);
    cudaGraphInstantiate(&executable, graph, 0);
    cudaGraphLaunch(executable, stream);
    peek<<<1, 1, 0, stream>>>(out, segment + 256, 999);
}
