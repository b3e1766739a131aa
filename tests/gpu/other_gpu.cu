// It is built for one old GPU alone, without PTX.
__global__ void for_another_gpu() {}

int main() { for_another_gpu<<<1, 1>>>(); }
