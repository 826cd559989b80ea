/* Trains one net with FANN, and prints the CPU seconds and the mean squared error.
 * Usage: fann DATA xor|rprop EPOCHS GOAL WIDTH... */
#include <floatfann.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

int main(int argc, char **argv) {
    struct fann_train_data *data = fann_read_train_from_file(argv[1]);
    const int online = strcmp(argv[2], "xor") == 0;
    unsigned widths[8], layers = 0;
    for (int i = 5; i < argc; i++) widths[layers++] = (unsigned)atoi(argv[i]);

    struct fann *net = fann_create_standard_array(layers, widths);
    fann_randomize_weights(net, -1, 1);
    fann_set_training_algorithm(net, online ? FANN_TRAIN_INCREMENTAL : FANN_TRAIN_RPROP);
    fann_set_train_error_function(net, FANN_ERRORFUNC_LINEAR);
    fann_set_activation_function_hidden(net, online ? FANN_SIGMOID : FANN_SIGMOID_SYMMETRIC);
    fann_set_activation_function_output(net, online ? FANN_SIGMOID : FANN_LINEAR);

    const clock_t start = clock();
    fann_train_on_data(net, data, (unsigned)atoi(argv[3]), 0, (float)atof(argv[4]));
    printf("%g %g\n", (double)(clock() - start) / CLOCKS_PER_SEC, fann_test_data(net, data));
    return 0;
}
