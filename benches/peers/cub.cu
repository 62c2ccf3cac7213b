// Times CUB's histograms on the cases of `hepcl bench`, in the same way: the median wall time of a
// warm call, up to the end of the device's work. Reads case names from standard input, and prints
// `name,median_us` for those that CUB can run.
//
//     nvcc -O3 -arch=native benches/peers/cub.cu -o cub

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <iostream>
#include <sstream>
#include <string>
#include <type_traits>
#include <vector>

#include <cub/device/device_histogram.cuh>
#include <curand_kernel.h>

constexpr int CHANNELS = 4;
constexpr int ACTIVE = 3;
constexpr size_t FEWEST_RUNS = 7;
constexpr std::chrono::milliseconds SHORTEST_TIMING{100};

void check(cudaError_t status) {
    if (status != cudaSuccess) {
        throw std::runtime_error(cudaGetErrorString(status));
    }
}

template <typename T> struct DeviceArray {
    T *data;
    explicit DeviceArray(size_t len) {
        check(cudaMalloc(&data, len * sizeof(T)));
    }
    ~DeviceArray() {
        cudaFree(data);
    }
};

enum class Data { uniform, normal, constant };

struct Case {
    std::string operation;
    int bins;
    Data data;
    size_t bytes;
};

template <typename T> __global__ void generate(T *samples, size_t len, Data data, double top) {
    const size_t first = blockIdx.x * blockDim.x + threadIdx.x;
    curandStatePhilox4_32_10_t state;
    curand_init(1, first, 0, &state);
    for (size_t i = first; i < len; i += gridDim.x * blockDim.x) {
        const double share = data == Data::uniform  ? 1 - curand_uniform_double(&state)
                             : data == Data::normal ? 0.5 + 0.05 * curand_normal(&state)
                                                    : 0.37;
        samples[i] = T(top * share);
    }
}

template <typename Run> double median_microseconds(Run run) {
    using Clock = std::chrono::steady_clock;
    std::vector<double> times;
    const auto began = Clock::now();
    while (times.size() < FEWEST_RUNS || Clock::now() - began < SHORTEST_TIMING) {
        const auto start = Clock::now();
        run();
        times.push_back(std::chrono::duration<double, std::micro>(Clock::now() - start).count());
    }
    std::sort(times.begin(), times.end());
    return times[times.size() / 2];
}

template <typename T> double time_case(const Case &job, double top) {
    using Level = std::conditional_t<std::is_integral_v<T>, int, T>;
    const int len = job.bytes / sizeof(T);
    const int levels = job.bins + 1;
    DeviceArray<T> samples(len);
    generate<<<1024, 256>>>(samples.data, len, job.data, top);

    std::vector<Level> host_edges(levels);
    for (int i = 0; i < levels; i++) {
        const double u = double(i) / job.bins;
        host_edges[i] = top * (u + u * u) / 2;
    }
    DeviceArray<Level> edges(levels);
    check(cudaMemcpy(edges.data, host_edges.data(), levels * sizeof(Level), cudaMemcpyDefault));

    DeviceArray<unsigned> counts(ACTIVE * job.bins);
    size_t scratch_bytes = 0;
    const auto call = [&](void *scratch) {
        using Histogram = cub::DeviceHistogram;
        if (job.operation == "even") {
            return Histogram::HistogramEven(scratch, scratch_bytes, samples.data, counts.data,
                                            levels, Level(0), Level(top), len);
        }
        if (job.operation == "range") {
            return Histogram::HistogramRange(scratch, scratch_bytes, samples.data, counts.data,
                                             levels, edges.data, len);
        }
        using cuda::std::array;
        const array outputs = {counts.data, counts.data + job.bins, counts.data + 2 * job.bins};
        const array all_levels = {levels, levels, levels};
        const array<Level, ACTIVE> lows = {}, highs = {Level(top), Level(top), Level(top)};
        return Histogram::MultiHistogramEven<CHANNELS, ACTIVE>(
            scratch, scratch_bytes, samples.data, outputs, all_levels, lows, highs, len / CHANNELS);
    };
    check(call(nullptr));
    DeviceArray<char> scratch(scratch_bytes);
    const auto run = [&] {
        check(call(scratch.data));
        check(cudaDeviceSynchronize());
    };
    run();

    // Rounding puts a few float samples on the top edge, where they are not counted.
    std::vector<unsigned> first(job.bins);
    check(cudaMemcpy(first.data(), counts.data, job.bins * sizeof(unsigned), cudaMemcpyDefault));
    double missing = job.operation == "multi" ? len / CHANNELS : len;
    for (const unsigned count : first) {
        missing -= count;
    }
    if (missing < 0 || missing > 1e-6 * len) {
        std::fprintf(stderr, "CUB has lost %.0f samples of the next case\n", missing);
    }
    return median_microseconds(run);
}

int main() {
    for (std::string name; std::getline(std::cin, name);) {
        std::string words = name, domain, type, data, unit;
        std::replace(words.begin(), words.end(), '/', ' ');
        Case job;
        std::istringstream(words) >> domain >> job.operation >> type >> job.bins >> data >>
            job.bytes >> unit;
        const bool is_known =
            job.operation == "even" || job.operation == "range" || job.operation == "multi";
        if (domain != "hist" || !is_known) {
            continue;
        }
        job.bytes <<= unit == "GiB" ? 30 : unit == "MiB" ? 20 : unit == "KiB" ? 10 : 0;
        job.data = data == "uniform"  ? Data::uniform
                   : data == "normal" ? Data::normal
                                      : Data::constant;
        const double time = type == "u8"    ? time_case<uint8_t>(job, 256)
                            : type == "u16" ? time_case<uint16_t>(job, 65536)
                            : type == "i32" ? time_case<int32_t>(job, 1e6)
                            : type == "f32" ? time_case<float>(job, 1)
                                            : time_case<double>(job, 1);
        std::printf("%s,%.1f\n", name.c_str(), time);
    }
}
