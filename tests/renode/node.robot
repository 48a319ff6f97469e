*** Settings ***
Documentation       The real image on the emulated NUCLEO-L073RZ.
Resource            board.resource
Library             tests.renode.keywords.NodeKeywords


*** Test Cases ***
The Runner Stays Off The Network
    Renode Should Listen On Loopback Only

Boots And Sends An MQTT Connect
    Create Node
    Store Settings
    Should Send Connect

Sets Up Clocks And Pins As The Silicon Needs
    [Documentation]    Renode runs without most of these, so they are read back.
    Create Node
    Run For    0.01
    Register Should Hold    PWR_CR: range 1    0x40007000    0x1800    0x0800
    Register Should Hold    FLASH_ACR: one wait state    0x40022000    0x1    0x1
    Register Should Hold    RCC_CFGR: HSE * 8 / 2    0x4002100C    0xFFFFFFFF    0x004D000F
    Register Should Hold    RCC_IOPENR: A and B    0x4002102C    0x3    0x3
    Register Should Hold    RCC_APB1ENR: PWR, I2C1, USART2    0x40021038    0xFFFFFFFF    0x10220000
    Register Should Hold    GPIOA_MODER: PA2, PA3 and SWD    0x50000000    0x3C0000F0    0x280000A0
    Register Should Hold    GPIOA_MODER: PA0 analog, PA5 out    0x50000000    0xC03    0x403
    Register Should Hold    GPIOA_AFRL: USART2    0x50000020    0xFF00    0x4400
    Register Should Hold    GPIOB_MODER: PB8, PB9    0x50000400    0xF0000    0xA0000
    Register Should Hold    GPIOB_AFRH: I2C1    0x50000424    0xFF    0x44
    ${baud}=    Execute Command    usart2 BaudRate
    Should Be True    abs(${baud.strip()} / 115200 - 1) < 0.002

Configures The Sensor For 2 g At 125 Hz
    Create Node
    Store Settings
    Run For    0.1
    Sensor Should Read    0x28    05 60 00 00 01 00

Configures The Sensor Again After It Loses Power
    Create Node
    Store Settings
    Run For    0.1
    Execute Command    ${SENSOR} Reset
    Run For    1.1
    Sensor Should Read    0x28    05 60 00 00 01 00

Stays Silent Without Settings
    Create Node
    Test If Uart Is Idle    2    pauseEmulation=true

Stays Silent Until Corrupt Settings Are Replaced
    Create Node
    Store Settings    flipped_byte=12
    Test If Uart Is Idle    2    pauseEmulation=true
    Store Settings
    Should Send Connect

Connects Without A Sensor And Finds One Later
    Create Node
    Store Settings
    Execute Command    i2c1 Unregister ${SENSOR}
    Should Send Connect
    Run For    1.5
    Execute Command    machine LoadPlatformDescriptionFromString "late: Sensors.ADXL355 @ i2c1 0x1D"
    Run For    1.1
    Set Test Variable    ${SENSOR}    sysbus.i2c1.late
    Sensor Should Read    0x28    05 60 00 00 01 00

Publishes One Pick For A Shake
    Create Node
    Store Settings
    Feed A Shake    seconds=14    onset_s=13
    Run On A Network    seconds=14
    ${picks}=    Seconds Of Published Picks
    Length Should Be    ${picks}    1
    Should Be True    abs(${picks}[0] - 13) < 0.1


*** Keywords ***
Create Node
    Create Board
    Execute Command    sysbus LoadELF "${WORK}/firmware.elf"
    Execute Command    cpu VectorTableOffset 0
    Create Terminal Tester    sysbus.usart2    binaryMode=true

Should Send Connect
    [Documentation]    CONNECT, its length, "MQTT" and protocol level 4, as the very first bytes.
    Wait For Bytes On Uart    \\x10.{1,2}\\x00\\x04MQTT\\x04
    ...    treatAsRegex=true    matchStart=true    pauseEmulation=true    timeout=2

Register Should Hold
    [Arguments]    ${meaning}    ${address}    ${mask}    ${expected}
    ${value}=    Execute Command    sysbus ReadDoubleWord ${address}
    Should Be True    ${value.strip()} & ${mask} == ${expected}    ${meaning}, but it is ${value}
