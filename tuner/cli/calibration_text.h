/* A calibration for the terminal. */
#ifndef FRT_CLI_CALIBRATION_TEXT_H
#define FRT_CLI_CALIBRATION_TEXT_H

#include "models/calibration.h"
#include "tuner/cli/command.h"

void frt_cli_print_calibration(const frt_cli *cli, const frt_calibration *calibration);

#endif
